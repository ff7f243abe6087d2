/* The version and target that open a PTX text, and stray text around them. */
#include "scene_ptx.h"

#include <stdio.h>

static void see_header(const char *version, const char *target)
{
    char text[200];
    snprintf(text, sizeof text, ".version %s\n.target %s\n.address_size 64\n" ENTRY, version, target);
    note(" #%s/%.*s", version, (int)strcspn(target, " "), target);
    SEE(cuModuleLoadData(OUT(CUmodule), text));
}

static void see_load(const char *text)
{
    SEE(cuModuleLoadData(OUT(CUmodule), text));
}

CASE(version_too_new)
{
    see_header("99.0", "sm_90");
    see_header("10.0", "sm_90");
    see_header("9.9", "sm_90");
    see_header("99.0", "sm_120");
}

CASE(version_that_never_existed)
{
    see_header("8.9", "sm_90");
    see_header("7.9", "sm_80");
    see_header("0.0", "sm_50");
    see_header("8", "sm_90");
    see_header("x.y", "sm_90");
}

CASE(version_too_old_for_the_target)
{
    see_header("7.7", "sm_90");
    see_header("7.8", "sm_90");
    see_header("6.5", "sm_80");
    see_header("7.0", "sm_80");
    see_header("7.8", "sm_90a");
    see_header("6.0", "sm_75");
}

CASE(version_alone)
{
    see_text(".version 8.0");
    see_text(".version");
    see_text(".version 8.0\n.target sm_90");
}

CASE(newest_versions)
{
    see_text(".version 9.0\n.target sm_90\n.address_size 64\n");
    see_text(".version 9.1\n.target sm_90\n.address_size 64\n");
    see_text(".version 8.8\n.target sm_90\n.address_size 64\n");
}

CASE(oldest_versions)
{
    see_text(".version 3.2\n.target sm_35\n.address_size 64\n.entry k() { ret; }");
    see_text(".version 1.4\n.target sm_13\n.entry k { ret; }");
    see_text(".version 6.6\n.target sm_70\n.address_size 64\n");
}

CASE(older_targets)
{
    static const char *const targets[] = {"sm_20", "sm_30", "sm_35", "sm_50", "sm_52",
                                          "sm_61", "sm_70", "sm_75", "sm_86", "sm_89"};
    for (size_t i = 0; i < COUNT(targets); i++)
        see_header("8.0", targets[i]);
}

CASE(newer_targets)
{
    see_header("8.7", "sm_100");
    see_header("8.7", "sm_120");
    see_header("8.7", "sm_100a");
    see_header("8.0", "sm_100");
}

CASE(unusual_targets)
{
    see_header("8.0", "sm_90a");
    see_header("8.0", "compute_90");
    see_header("8.0", "sm_91");
    see_header("8.0", "sm_55");
    see_header("8.0", "sm_999");
    see_header("8.0", "banana");
    see_header("8.0", "sm_80, texmode_independent");
}

CASE(versions_and_targets)
{
    see_load(".version 9.9\n.target sm_90\n.address_size 64\n" ENTRY);
    see_load(".version 7.0\n.target sm_90\n.address_size 64\n" ENTRY);
    see_load(".version 6.3\n.target sm_75\n.address_size 64\n" ENTRY);
    see_load(".version 8.0\n.target sm_90a\n.address_size 64\n" ENTRY);
}

CASE(unusual_targets_and_address_size)
{
    see_load(".version 8.0\n.target sm_91\n.address_size 64\n" ENTRY);
    see_load(".version 4.0\n.target sm_30\n.address_size 64\n" ENTRY);
    see_load(".version 8.0\n.target compute_80\n.address_size 64\n" ENTRY);
    see_load(".version 8.0\n.target sm_90\n.address_size 32\n" ENTRY);
}

CASE(header_lines_left_out)
{
    see_load(".target sm_90\n.address_size 64\n" ENTRY);
    see_load(".version 8.0\n.address_size 64\n" ENTRY);
    see_load(".version 8.0\n.target sm_90\n" ENTRY);
    see_load(HEAD);
}

CASE(text_that_is_not_ptx)
{
    see_load("");
    see_load("__global__ void k() {}");
    see_load("\n\n");
    see_load("// nothing\n");
}

CASE(stray_bytes)
{
    see_load(HEAD ENTRY "\x01");
    see_load(HEAD "// caf\xc3\xa9\n" ENTRY);
    see_load(HEAD ENTRY "trailing");
    see_load("\r\n\t" HEAD ENTRY);
}

CASE(text_before_the_version)
{
    see_text("x" HEADER);
    see_text(";" HEADER);
    see_text("\r\n" HEADER);
}

CASE(new_version_and_a_stray_byte)
{
    see_text(".version 99.0\n.target sm_90\n// \xc3\xa9\n");
    see_text(".version 99.0\n.target sm_90\n.entry (");
}
