seiche_app(wave SOURCES main.cpp USES seiche::wave)
seiche_benchmarks(wave SOURCES benchmarks.cpp spectral_benchmarks.cpp USES seiche::wave)
