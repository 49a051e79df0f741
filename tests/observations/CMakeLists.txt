seiche_test(observations SOURCES pipeline_test.cpp vertical_locator_test.cpp readers_test.cpp products_test.cpp
  spread_test.cpp USES seiche::observations RANKS 3)
seiche_fuzzer(observations USES seiche::observations)
if(ensemble IN_LIST modules AND variational IN_LIST modules)
  add_executable(example-operator "${PROJECT_SOURCE_DIR}/examples/operator/water_vapour.cpp")
  target_link_libraries(example-operator PRIVATE seiche::ensemble seiche::variational)
  set_target_properties(example-operator PROPERTIES OUTPUT_NAME seiche-water-vapour)
  seiche_python_tests(observations)
endif()
