foresim_tests(scaling)
