foresim_tests(parallel)
