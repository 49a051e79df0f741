// A 1 km layer over a half-space, for LOH.1 and LOH.3 at order 6:  gmsh -3 mesh.geo
SetFactory("OpenCASCADE");
Box(1) = {-26000, -26000, -1000, 58000, 60000, 1000};
Box(2) = {-26000, -26000, -30000, 58000, 60000, 29000};
BooleanFragments{ Volume{1, 2}; Delete; }{}

top() = Surface In BoundingBox{-1e5, -1e5, -1, 1e5, 1e5, 1};
interface() = Surface In BoundingBox{-1e5, -1e5, -1001, 1e5, 1e5, -999};
walls() = Surface{:};
walls() -= {top(), interface()};
Physical Surface("free surface") = {top()};
Physical Surface("absorbing") = {walls()};
Physical Volume("layer") = {1};
Physical Volume("half-space") = {2};

// Finest in the layer between the source and the receivers, and at the source. Elements too coarse
// for a wave scatter some of it back, so sizes grow slowly for as far as echoes could return in 9 s.
aside = "Sqrt(Max(0, Abs(x - 4000) - 4800)^2 + Max(0, Abs(y - 5000) - 5600)^2)";
Field[1] = MathEval;
Field[1].F = StrCat("255 + Min(0.25 * Max(0, -z - 1000), 140) + 0.014 * ", aside,
                    " + 0.03 * Max(0, -z - 2500) + 0.3 * Sqrt(Max(0, ", aside,
                    " + 0.4 * Max(0, -z - 2000) - 11000)^2 + Max(0, -z - 11000)^2)");
Field[2] = MathEval;
Field[2].F = "150 + 0.12 * Sqrt(x^2 + y^2 + (z + 2000)^2)";
Field[3] = Min;
Field[3].FieldsList = {1, 2};
Background Field = 3;
Mesh.MeshSizeMax = 3500;
Mesh.MeshSizeExtendFromBoundary = 0;
Mesh.MeshSizeFromPoints = 0;
Mesh.OptimizeThreshold = 0.5;
