cmake_minimum_required(VERSION 3.21)
project(consumer C)

find_package(cushim REQUIRED)
add_executable(app ../kernels/uses_kernels.c)
target_link_libraries(app PRIVATE cushim::cushim)
cushim_add_kernels(app ../kernels/my-kernels.cu)

enable_testing()
find_program(CUSHIM_COMMAND cushim REQUIRED)
add_test(NAME on-the-mock COMMAND ${CUSHIM_COMMAND} mock --strict -- $<TARGET_FILE:app>)
add_test(NAME on-a-gpu COMMAND app)
set_tests_properties(on-a-gpu PROPERTIES SKIP_RETURN_CODE 77)
