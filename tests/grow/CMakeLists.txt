foresim_tests(grow USES sim)
