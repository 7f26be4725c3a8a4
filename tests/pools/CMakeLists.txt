foresim_tests(pools USES sim)
