// One made-up earthquake, network and rupture, in each format.
#pragma once

#include <string>

namespace seiche::earth::texts {

inline std::string cmtsolution(
    const std::string& title = " PDEW2019  3  9 20 50 46.25 46.1 7.3 9.0 5 5 VALAIS",
    const std::string& latitude = "46.2", const std::string& longitude = "7.4",
    const std::string& half_duration = "1.8") {
  return title + "\nevent name: C201903092050A\ntime shift: 5.5\nhalf duration: " + half_duration +
         "\nlatorUTM: " + latitude + "\nlongorUTM: " + longitude +
         "\ndepth: 12\nMrr: 4e24\nMtt: -1e24\nMpp: -3e24\nMrt: -5e23\nMrp: 2e24\nMtp: -10.5e24\n";
}

inline const std::string ndk =
    "PDEW 2019/03/09 20:50:46.25 46.10    7.30   9.0 5.0 5.0 VALAIS\n"
    "C201903092050A   B: 10   20  40 S: 11   22  50 M:  0    0   0 CMT: 1 TRIHD:  1.8\n"
    "CENTROID:      5.5 0.1  46.20 0.01    7.40 0.01  12.0  0.4 FREE S-20190726112355\n"
    "24  4.000 0.069 -1.000 0.046 -3.000 0.060 -0.500 0.052  2.000 0.075-10.500 0.038\n"
    "V10   1.000 70 100   0.100 10 200  -1.100 15 300   1.050  50 30  100 210 60   80\n";

inline const std::string quakeml_tensor =
    "<momentTensor><derivedOriginID>smi:a/c</derivedOriginID><tensor>"
    "<Mrr><value>4e17</value></Mrr><Mtt><value>-1e17</value></Mtt><Mpp><value>-3e17</value></Mpp>"
    "<Mrt><value>-5e16</value></Mrt><Mrp><value>2e17</value></Mrp><Mtp><value>-1.05e18</value></"
    "Mtp>"
    "</tensor><sourceTimeFunction><duration>3.6</duration></sourceTimeFunction></momentTensor>";

inline std::string quakeml(const std::string& mechanism = quakeml_tensor) {
  const auto origin = [](const char* id, const char* second, const char* latitude,
                         const char* depth) {
    return std::string("<origin publicID='smi:a/") + id +
           "'><time><value>2019-03-09T20:50:" + second + "Z</value></time><latitude><value>" +
           latitude + "</value></latitude><longitude><value>7.4</value></longitude><depth><value>" +
           depth + "</value></depth></origin>\n";
  };
  return "<?xml version='1.0'?>\n<q:quakeml xmlns:q='q'><eventParameters>\n"
         "<event publicID='smi:a/query?eventid=C201903092050A&amp;format=xml'>\n"
         "<preferredOriginID>smi:a/h</preferredOriginID>\n" +
         origin("c", "51.75", "46.2", "12000") + origin("h", "46.25", "46.1", "9000") +
         "<magnitude><mag><value>6</value></mag><type>Mww</type></magnitude>\n<focalMechanism>" +
         mechanism + "</focalMechanism>\n</event></eventParameters></q:quakeml>\n";
}

inline std::string forcesolution(int kind) {
  return "FORCE 001\ntime shift: 2\nhdurorf0: 0.5 ! s\nlatorUTM: 3000\nlongorUTM: 1000\ndepth: "
         "0.25\n"
         "source time function: " +
         std::to_string(kind) +
         "\nfactor force source: 1.d15\ncomponent dir vect source E: 3.d0\n"
         "component dir vect source N: 0.d0\ncomponent dir vect source Z_UP: -4.d0\n";
}

inline const std::string param =
    "#Total number of fault_segments=     1\n"
    "#Fault_segment =   1 nx(Along-strike)=  2 Dx= 4.00km ny(downdip)=  1 Dy= 2.00km\n"
    "#Lon.  Lat.  Depth\n 7.3 46.2 4\n 7.5 46.2 6\n"
    "#Lat. Lon. depth slip rake strike dip t_rup t_ris t_fal mo\n"
    "46.2 7.4 5 150 90 0 30 2 1 3 3.6e24\n46.24 7.4 5 0 90 0 30 3 1 3 0\n";

inline std::string fsp(const std::string& anchor, const std::string& columns,
                       const std::string& row) {
  return "% --- FINITE-SOURCE RUPTURE MODEL ---\n% Event : VALAIS 2019-03-09T20:50:46 X\n"
         "% Loc  : LAT = 46.2  LON = 7.4  DEP = 10.5\n% Mech : STRK = 0  DIP = 30  RAKE = 90\n"
         "% Rupt : avTr = 6.0 s  avVr = 2.5 km/s\n% Invs : Dx = 4 km  Dz = 2 km\n"
         "% SVF  : asymm. cosine\n% Nsbfs = 1 subfaults\n% Coordinates are given for " +
         anchor + " of each subfault\n% LAT LON X==EW Y==NS Z SLIP " + columns +
         "\n%-----\n46.2 7.4 0 0 5 1.5 " + row + "\n";
}

/// A was moved in 2010. B has a sensor at the surface, one in a borehole, and a misplaced log.
inline const std::string fdsn_channels =
    "#Network|Station|Location|Channel|Latitude|Longitude|Elevation|Depth|SensorDescription|"
    "StartTime|EndTime\n"
    "XX|A||BHZ|46.1|7.1|500|0|STS-2|2000-01-01T00:00:00|2010-01-01T00:00:00\n"
    "XX|A||BHN|46.1|7.1|500|0|STS-2|2000-01-01T00:00:00|2010-01-01T00:00:00\n"
    "XX|A||BHZ|46.2|7.2|600|0|STS-2|2010-01-01T00:00:00|\n"
    "XX|B||LOG|0|0|0|0|Logger|2000-01-01T00:00:00|\n"
    "XX|B|00|HHZ|46.3|7.3|700|0|T120|2000-01-01T00:00:00|2599-12-31T23:59:59\n"
    "XX|B|10|HHZ|46.3|7.3|550|150|T120, in a well|2000-01-01T00:00:00|\n";

inline std::string stationxml() {
  const auto channel = [](const std::string& attributes, const std::string& digit,
                          const char* elevation, const char* depth) {
    return "<Channel " + attributes + "><Latitude>46." + digit + "</Latitude><Longitude>7." +
           digit + "</Longitude><Elevation>" + elevation + "</Elevation><Depth>" + depth +
           "</Depth></Channel>\n";
  };
  return "<?xml version='1.0'?>\n<FDSNStationXML><Network code='XX'>\n<Station code='A'>" +
         channel(
             "code='BHZ' locationCode='  ' startDate='2000-01-01T00:00:00' "
             "endDate='2010-01-01T00:00:00Z'",
             "1", "500", "0") +
         "</Station><Station code='A'>" +
         channel("code='BHZ' startDate='2010-01-01T00:00:00.000'", "2", "600", "0") +
         "</Station><Station code='B'>" + channel("code='HHZ' locationCode='00'", "3", "700", "0") +
         channel("code='HHZ' locationCode='10'", "3", "550", "150") +
         "</Station></Network></FDSNStationXML>\n";
}

inline const std::string named_discontinuities =
    "# a crust\n0 5 3 2.5 400 200\n30 6 3.5 2.7 400 200\nmantle\n30 8 4.5 3.3 900 450 # Moho\n90 "
    "8.2 4.6 3.4 900 450\n";

}  // namespace seiche::earth::texts
