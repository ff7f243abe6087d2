/* NVIDIA's link stub also exports names that no header of the driver API declares, most of them the debugger's. They
 * take only integers and pointers, so passing nine words along serves for each, and they are too rare to need slots. */
#include <stdint.h>

#include "loader/answers.h"
#include "loader/choice.h"

enum {
    DEBUGGER_ERROR_UNKNOWN = 1
};

typedef uintptr_t word;
typedef int undeclared(word, word, word, word, word, word, word, word, word);

#define FORWARD(name, refusal)                                                       \
    undeclared name;                                                                 \
    int name(word a, word b, word c, word d, word e, word f, word g, word h, word i) \
    {                                                                                \
        undeclared *drivers = (undeclared *)cushim_choice_resolve(#name);            \
        return drivers ? drivers(a, b, c, d, e, f, g, h, i) : (int)(refusal);        \
    }

FORWARD(cuDriverGetGpuCodeIsaVersion, cushim_absent_call())
FORWARD(cudbgApiAttach, DEBUGGER_ERROR_UNKNOWN)
FORWARD(cudbgApiDetach, DEBUGGER_ERROR_UNKNOWN)
FORWARD(cudbgApiInit, DEBUGGER_ERROR_UNKNOWN)
FORWARD(cudbgGetAPI, DEBUGGER_ERROR_UNKNOWN)
FORWARD(cudbgGetAPIVersion, DEBUGGER_ERROR_UNKNOWN)
FORWARD(cudbgMain, DEBUGGER_ERROR_UNKNOWN)
FORWARD(cudbgPreInit, DEBUGGER_ERROR_UNKNOWN)
FORWARD(cudbgReportAttachProcedureFinished, DEBUGGER_ERROR_UNKNOWN)
FORWARD(cudbgReportDriverApiError, DEBUGGER_ERROR_UNKNOWN)
FORWARD(cudbgReportDriverInternalError, DEBUGGER_ERROR_UNKNOWN)
