/* A program that knows nothing of cushim. It is linked to the driver, or else opens the one that its argument names. */
#include <dlfcn.h>
#include <stdio.h>

int cuInit(unsigned flags);
int cuDriverGetVersion(int *version);
int cuModuleLoadData(void **module, const void *image);

int main(int count, char **arguments)
{
    int (*init)(unsigned), (*get_version)(int *), (*load)(void **, const void *);
#ifdef LINKED
    (void)count, (void)arguments;
    init = cuInit, get_version = cuDriverGetVersion, load = cuModuleLoadData;
#else
    void *driver = dlopen(count > 1 ? arguments[1] : "libcuda.so.1", RTLD_NOW);
    if (!driver) {
        puts("no library");
        return 1;
    }
    *(void **)&init = dlsym(driver, "cuInit");
    *(void **)&get_version = dlsym(driver, "cuDriverGetVersion");
    *(void **)&load = dlsym(driver, "cuModuleLoadData");
#endif
    int version = -1, started = init(0);
    get_version(&version);
    printf("init=%d version=%d load=%d\n", started, version, load(&(void *){0}, ""));
    return 0;
}
