/**
 * What {@code infiniband/verbs.h} declares, on 64-bit Linux. A name here is the C name in capitals,
 * with two underscores for a dot, which lets a test turn every constant into a static assertion.
 */
package org.hotverbs.ibverbs.abi;
