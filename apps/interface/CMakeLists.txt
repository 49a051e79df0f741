seiche_benchmarks(interface SOURCES benchmarks.cpp USES seiche::interface)
