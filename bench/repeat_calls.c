/* usage: repeat_calls LOOPS COUNT. For counting instructions. */
#include <dlfcn.h>
#include <stdlib.h>

int main(int count, char **arguments)
{
    void *loops = count == 3 ? dlopen(arguments[1], RTLD_LAZY) : NULL;
    if (!loops)
        return 1;
    int (*prepare)(void), (*cheap_calls)(long);
    *(void **)&prepare = dlsym(loops, "prepare");
    *(void **)&cheap_calls = dlsym(loops, "cheap_calls");
    return prepare() || cheap_calls(atol(arguments[2]));
}
