// The stand-ins are one library under the names of three.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern int live_objects, failing_status;
extern char failing_function[64];

// Fails the one function that the test has named.
#define ENTER if (!strcmp(__func__, failing_function)) return failing_status
