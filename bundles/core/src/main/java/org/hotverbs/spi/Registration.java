package org.hotverbs.spi;

/**
 * A local or imported region as its driver knows it.
 *
 * @param handle names it when it is released
 * @param address of its first byte; requests carry this plus an offset
 * @param key what requests carry to name it, such as an lkey, an rkey or a pointer
 */
public record Registration(long handle, long address, long key) {}
