foresim_tests(steps USES sim)
