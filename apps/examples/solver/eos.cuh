#pragma once

// What the solver needs of an equation of state. A fragment defines it.
__device__ double pressure(double density, double energy);
