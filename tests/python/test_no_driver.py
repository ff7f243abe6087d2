"""On a host without a driver, the package imports, and says why it can do nothing."""

import unittest

import support


class NoDriver(support.Case):
    def test_each_call_gives_the_reason(self):
        self.assert_runs("""if True:
            import cushim, socket, types
            tensor = types.SimpleNamespace(__dlpack__=None, __dlpack_device__=lambda: (2, 0))
            array = types.SimpleNamespace(__cuda_array_interface__={"data": (8, False), "shape": (), "typestr": "<f4"})
            with socket.socket(socket.AF_UNIX) as sock:
                for call, *arguments in [(cushim.init,), (cushim.allocate, 1), (cushim.receive, sock),
                                         (cushim.export, tensor), (cushim.export, array)]:
                    try:
                        call(*arguments)
                    except cushim.Error as error:
                        print(error.status, "CUSHIM_DRIVER" in str(error))
            print(cushim.available())
        """, "CUSHIM_ERROR_NO_DRIVER True\n" * 5 + "False", CUSHIM_DRIVER="none")

    def test_a_path_of_any_bytes_is_in_the_message(self):
        self.assert_runs("""if True:
            import cushim
            try:
                cushim.init()
            except cushim.Error as error:
                print("/no where/\\u9a71\\\\xff.so" in str(error))
        """, "True", CUSHIM_DRIVER="/no where/\u9a71\udcff.so")

    def test_the_import_loads_no_driver_and_no_other_package(self):
        self.assert_runs("""if True:
            import os, sys
            before = set(sys.modules)
            import cushim
            print({name.partition(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)
            with open("/proc/self/maps") as maps:
                print("libcuda" in maps.read(), len(os.listdir("/proc/self/task")))
        """, "{'cushim'}\nFalse 1")


if __name__ == "__main__":
    unittest.main()
