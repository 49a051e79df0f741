seiche_app(stencil SOURCES job.cpp main.cpp USES seiche::stencil)
seiche_benchmarks(stencil SOURCES benchmarks.cpp model_benchmarks.cpp USES seiche::stencil)
