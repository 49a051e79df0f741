foreach(subject checkpoints diagnostics documents failures hosts machines models netcdf plot traps)
  seiche_python_tests(product_${subject} test_${subject}.py)
endforeach()
