foresim_tests(analysis USES generate)
