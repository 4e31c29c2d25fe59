#pragma once

#include "jitcast/version.h"

/* Marks what the shared libraries export. All else in them is hidden. */
#define JITCAST_API __attribute__((visibility("default")))
/* For a nested class, which would be exported with the class around it. */
#define JITCAST_HIDDEN __attribute__((visibility("hidden")))
