#include "trials.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "recording.h"

static const char usage[] = "usage: PROGRAM ACTION\n"
                            "  --check HASHES  compare the results with recorded hashes\n"
                            "  --compare DUMP  show where the results differ from a dump\n"
                            "  --record        print the results' hashes\n"
                            "  --dump          print the raw results\n";

static enum {
    CHECK,
    COMPARE,
    RECORD,
    DUMP
} action;

static recording recorded;
static char trial_name[256];
static uint64_t random_state;
static CUdeviceptr uploads[8];
static size_t upload_count, passed, total;

void append(char *text, size_t size, const char *format, ...)
{
    size_t used = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    size_t added = (size_t)vsnprintf(text + used, size - used, format, arguments);
    va_end(arguments);
    if (added >= size - used)
        give_up("the text is too long", text);
}

uint64_t random_bits(void)
{
    uint64_t bits = random_state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

uint32_t random_below(uint32_t limit)
{
    return (uint32_t)((random_bits() >> 32) * limit >> 32);
}

void begin_trial(const char *name)
{
    snprintf(trial_name, sizeof trial_name, "%s", name);
    for (random_state = 0; *name; name++)
        random_state = random_state * 131 + (unsigned char)*name;
}

CUdeviceptr upload(const void *bytes, size_t size)
{
    CUdeviceptr *memory = &uploads[upload_count++];
    MUST(cuMemAlloc(memory, size));
    MUST(bytes ? cuMemcpyHtoD(*memory, bytes, size) : cuMemsetD8(*memory, 0, size));
    return *memory;
}

void run_body(const char *body, unsigned warps, uint64_t a, uint64_t b, uint64_t c)
{
    char text[8192] = "";
    APPEND(text,
           ".version 8.7\n.target sm_90\n.address_size 64\n"
           ".visible .entry trial(.param .u64 first, .param .u64 second, .param .u64 third) {\n"
           ".reg .b64 a, b, c; .reg .b32 lane, warp;\n"
           "ld.param.u64 a, [first]; ld.param.u64 b, [second]; ld.param.u64 c, [third];\n"
           "mov.u32 lane, %%tid.x; mov.u32 warp, %%ctaid.x;\n%sret;\n}\n",
           body);
    CUmodule module;
    CUfunction function;
    must(cuModuleLoadData(&module, text), trial_name);
    MUST(cuModuleGetFunction(&function, module, "trial"));
    MUST(cuLaunchKernel(function, warps, 1, 1, 32, 1, 1, 0, NULL, (void *[]){&a, &b, &c}, NULL));
    must(cuCtxSynchronize(), trial_name);
    MUST(cuModuleUnload(module));
}

static bool equals_dump(const recorded_result *dump, const void *results, size_t size)
{
    size_t wrong = 0;
    for (size_t offset = 0; dump->number == size && offset < size; offset += 4) {
        uint32_t given = 0, expected = 0;
        size_t length = size - offset < 4 ? size - offset : 4;
        memcpy(&given, (const char *)results + offset, length);
        memcpy(&expected, dump->bytes + offset, length);
        if (given != expected && wrong++ < 4)
            printf("  word %zu is %08" PRIx32 ", recorded %08" PRIx32 "\n", offset / 4, given, expected);
    }
    if (wrong)
        printf("  %zu of %zu words differ\n", wrong, size / 4);
    return dump->number == size && !wrong;
}

void end_trial(CUdeviceptr results, size_t size)
{
    size_t words = (size + 7) / 8;
    uint64_t *bytes = memset(resize(NULL, words * 8), 0, words * 8);
    MUST(cuMemcpyDtoH(bytes, results, size));
    bool passes = true;
    if (action == RECORD) {
        write_recorded(hash_words(bytes, words), trial_name);
    } else if (action == DUMP) {
        write_recorded(size, trial_name);
        fwrite(bytes, 1, size, stdout);
    } else {
        const recorded_result *answer = find_recorded(&recorded, trial_name);
        passes =
            answer && (action == CHECK ? answer->number == hash_words(bytes, words) : equals_dump(answer, bytes, size));
        if (!passes)
            printf("%s: %s\n", answer ? "differs" : "not recorded", trial_name);
    }
    passed += passes;
    total++;
    free(bytes);
    while (upload_count)
        MUST(cuMemFree(uploads[--upload_count]));
}

int main(int argc, char **argv)
{
    static const char *const actions[] = {"--check", "--compare", "--record", "--dump"};
    while (action < DUMP && argc > 1 && strcmp(argv[1], actions[action]) != 0)
        action++;
    if (argc != (action < RECORD ? 3 : 2) || strcmp(argv[1], actions[action]) != 0) {
        fputs(usage, stderr);
        return 2;
    }
    char device[128];
    open_sm_90();
    MUST(cuDeviceGetName(device, sizeof device, 0));
    if (action < RECORD)
        recorded = read_recording(argv[2], action == COMPARE);
    else
        printf("# %s\n", device);

    run_trials();

    if (action < RECORD)
        printf("%zu of %zu match\n", passed, total);
    bool complete = action >= RECORD || recorded.count == total;
    if (!complete)
        printf("the recording has %zu trials\n", recorded.count);
    free_recording(&recorded);
    MUST(cuDevicePrimaryCtxRelease(0));
    return passed == total && complete && fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
