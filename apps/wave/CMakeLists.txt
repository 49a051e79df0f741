seiche_app(wave SOURCES main.cpp USES seiche::wave seiche::waveforms)
seiche_benchmarks(wave SOURCES benchmarks.cpp spectral_benchmarks.cpp USES seiche::wave)
