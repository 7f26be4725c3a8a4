foresim_tests(findings)
