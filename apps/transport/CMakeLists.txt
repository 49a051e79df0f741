seiche_app(transport SOURCES main.cpp USES seiche::transport)
seiche_benchmarks(transport SOURCES benchmarks.cpp process_benchmarks.cpp USES seiche::transport)
