/* NVIDIA's link stub also exports the debugger's hooks, which no header of the driver API declares. They take only
 * integers and pointers, so passing nine words along serves for each, and they are too rare to need slots. */
#include <stdint.h>

#include "loader/choice.h"

enum {
    DEBUGGER_ERROR_UNKNOWN = 1
};

typedef uintptr_t word;
typedef int debugger_hook(word, word, word, word, word, word, word, word, word);

#define FORWARD(name)                                                                \
    debugger_hook name;                                                              \
    int name(word a, word b, word c, word d, word e, word f, word g, word h, word i) \
    {                                                                                \
        debugger_hook *hook = (debugger_hook *)cushim_choice_resolve(#name);         \
        return hook ? hook(a, b, c, d, e, f, g, h, i) : DEBUGGER_ERROR_UNKNOWN;      \
    }

FORWARD(cudbgApiAttach)
FORWARD(cudbgApiDetach)
FORWARD(cudbgApiInit)
FORWARD(cudbgGetAPI)
FORWARD(cudbgGetAPIVersion)
FORWARD(cudbgMain)
FORWARD(cudbgReportDriverApiError)
FORWARD(cudbgReportDriverInternalError)
