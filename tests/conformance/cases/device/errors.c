/* The names and descriptions of error codes. */
#include "../../scene.h"

static void see_error_names(int first, int last)
{
    for (int code = first; code <= last; code++) {
        const char *name;
        if (cuGetErrorName((CUresult)code, &name) == CUDA_SUCCESS)
            note(" %d=%s", code, name);
    }
}

static void see_name(CUresult code)
{
    const char *name = "unset";
    SEE(cuGetErrorName(code, &name));
    note(":%s", name ? name : "null");
}

CASE_BARE(names_of_general_errors)
{
    see_error_names(0, 35);
    see_error_names(100, 299);
}

CASE_BARE(names_of_resource_and_launch_errors)
{
    see_error_names(300, 799);
}

CASE_BARE(names_of_system_and_capture_errors)
{
    see_error_names(800, 812);
    see_error_names(900, 913);
    see_error_names(990, 1100);
}

CASE(names_of_rare_errors)
{
    see_name(226);
    see_name(811);
    see_name(914);
    see_name(46);
}

CASE(names_of_gaps_between_errors)
{
    see_name(9);
    see_name(203);
    see_name(706);
    see_name(1000);
}

CASE_BARE(name_of_an_unknown_error)
{
    SAME(const char *, cuGetErrorName(BAD_ENUM, &out), NULL);
    SAME(const char *, cuGetErrorString(BAD_ENUM, &out), NULL);
    SAME(const char *, cuGetErrorName((CUresult)-1, &out), NULL);
}

CASE_BARE(description_of_a_known_error)
{
    SAME(const char *, cuGetErrorString(CUDA_SUCCESS, &out), NULL);
    SAME(const char *, cuGetErrorString(CUDA_ERROR_UNKNOWN, &out), NULL);
}

CASE(description_of_an_unknown_error)
{
    const char *text = "";
    SEE(cuGetErrorString(12345, &text));
    VALUE(text == NULL);
    SEE(cuGetErrorString(801, &text));
}
