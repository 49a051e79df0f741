foreach(subject documents failures traps)
  seiche_python_tests(product_${subject} test_${subject}.py)
endforeach()
