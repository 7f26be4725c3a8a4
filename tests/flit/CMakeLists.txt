foresim_tests(flit)
