#pragma once

/* NOLINTBEGIN(modernize-macro-to-enum): these are for #if. CMakeLists.txt reads them too. */
#define JITCAST_VERSION_MAJOR 0
#define JITCAST_VERSION_MINOR 2
#define JITCAST_VERSION_PATCH 0
/* NOLINTEND(modernize-macro-to-enum) */
