/* Passes its arguments to the NVRTC that it is linked with. */
int nvrtcCompileProgram(void *program, int count, char **options);

int main(int argc, char **argv)
{
    return nvrtcCompileProgram(argv, argc - 1, argv + 1);
}
