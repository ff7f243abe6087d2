/* Looking at a library's file before the linker does. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/descriptor.h"
#include "os/library.h"
#include "os/linux/elf_check.h"

static const char *file_fault(int file, struct cushim_attempt *attempt)
{
    struct stat facts;
    if (fstat(file, &facts) != 0)
        return "cannot be read";
    if (S_ISDIR(facts.st_mode))
        return "is a folder, not a library";
    if (!S_ISREG(facts.st_mode))
        return "is not a regular file";
    attempt->size = (size_t)facts.st_size;
    return cushim_elf_fault(file, attempt->size);
}

bool cushim_library_check(const char *path, struct cushim_attempt *attempt)
{
    *attempt = (struct cushim_attempt){0};
    /* O_NONBLOCK: a FIFO of that name must not hang the program. */
    const int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
    /* Opening in two steps tells a dangling link from a missing file, and costs nothing in an empty folder. */
    int file = open(path, flags | O_NOFOLLOW);
    bool is_link = file < 0 && errno == ELOOP;
    if (is_link)
        file = open(path, flags);
    int error = errno;
    bool leads_nowhere = file < 0 && (error == ENOENT || error == ENOTDIR);
    attempt->missing = leads_nowhere && !is_link;
    if (leads_nowhere) {
        cushim_attempt_explain(attempt, is_link ? "is a link to a file that does not exist" : "does not exist", NULL);
        return false;
    }
    if (file < 0) {
        cushim_attempt_explain(attempt, "cannot be opened: ", strerror(error));
        attempt->shortage = cushim_is_shortage(error);
        return false;
    }
    errno = 0;
    const char *fault = file_fault(file, attempt);
    attempt->shortage = fault && cushim_is_shortage(errno);
    attempt->dangerous = fault && !cushim_elf_fault_is_harmless(fault);
    close(file);
    if (fault)
        cushim_attempt_explain(attempt, fault, NULL);
    return !fault;
}
