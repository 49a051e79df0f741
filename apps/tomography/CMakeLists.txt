seiche_app(lsqr SOURCES main.cpp USES seiche::tomography)
seiche_benchmarks(tomography SOURCES benchmarks.cpp eikonal_benchmarks.cpp USES seiche::tomography)
