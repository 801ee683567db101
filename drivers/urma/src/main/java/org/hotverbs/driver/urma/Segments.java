package org.hotverbs.driver.urma;

import java.nio.ByteBuffer;
import java.util.Set;
import org.hotverbs.driver.urma.Records.Endpoint;
import org.hotverbs.driver.urma.Records.Opened;
import org.hotverbs.driver.urma.Records.Region;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ffi.Scratch;
import org.hotverbs.ffi.SharedLibrary;
import org.hotverbs.rdma.Access;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.RegionDescriptor;
import org.hotverbs.rdma.urma.Pinning;
import org.hotverbs.spi.Registration;

/**
 * Registers, describes and imports memory. Each segment has a token id and a token value of its
 * own.
 */
final class Segments {
  private static final long PAGE = (int) SharedLibrary.libc().function("getpagesize").call();
  // The format, the length, the address, the token value, and the library's descriptor.
  private static final int DESCRIPTOR_BYTES = 1 + 2 * Long.BYTES + Integer.BYTES + Abi.Seg.BYTES;
  private static final int LOCAL_ONLY = 1;
  private static final int READ = 2;
  private static final int READ_WRITE = 6;
  private static final int READ_WRITE_ATOMIC = 14;
  private static final int POLICY_MASK = 7;
  private static final int ACCESS_SHIFT = 5;
  private static final int ACCESS_MASK = 0x3f;
  private static final int IMPORT_ACCESS_SHIFT = 1;
  private static final int NON_PIN = 1 << 11;
  private static final int TOKEN_ID_VALID = 1 << 13;
  private static final int HAS_USER_INFO = 1 << 14;

  private final Urma urma;
  private final Holdings holdings;

  Segments(Urma urma, Holdings holdings) {
    this.urma = urma;
    this.holdings = holdings;
  }

  Registration register(
      long context, long address, long length, Set<Access> access, Pinning pinning) {
    if (pinning == Pinning.SHARED) {
      return partOfShared(context, address, length, access);
    }
    long start = address & -PAGE;
    long end = (address + length + PAGE - 1) & -PAGE;
    if (start <= 0 || end <= start) {
      throw new IllegalArgumentException(
          "not a range of pages: address=0x" + Long.toHexString(address) + " length=" + length);
    }
    long region = holdings.allocate(Region.BYTES);
    try (Scratch scratch = new Scratch(Abi.SegCfg.BYTES)) {
      long tokenId =
          holdings.hold(
              urma.freeTokenId,
              Urma.created(
                  "alloc_token_id", urma.allocTokenId.create(Contexts.urmaOf(context), 0, 0)));
      Raw.putLong(region + Region.TOKEN_ID, tokenId);
      Raw.putInt(region + Region.TOKEN_VALUE, Wire.newToken());
      long cfg = scratch.address();
      Raw.putLong(cfg + Abi.SegCfg.VA, start);
      Raw.putLong(cfg + Abi.SegCfg.LEN, end - start);
      Raw.putLong(cfg + Abi.SegCfg.TOKEN_ID, tokenId);
      Raw.putInt(cfg + Abi.SegCfg.TOKEN_VALUE, Raw.getInt(region + Region.TOKEN_VALUE));
      Raw.putInt(
          cfg + Abi.SegCfg.FLAG,
          Urma.TOKEN_PLAIN_TEXT
              | rights(access) << ACCESS_SHIFT
              | TOKEN_ID_VALID
              | (pinning == Pinning.NON_PINNED ? NON_PIN : 0));
      long segment =
          holdings.hold(
              urma.unregisterSeg,
              Urma.created(
                  "register_seg", urma.registerSeg.create(Contexts.urmaOf(context), cfg, 0)));
      Raw.putLong(region + Region.SEGMENT, segment);
      if (urma.generation == Generation.V26_06) {
        checkDescriptorSize(segment);
      }
      return new Registration(region, address, segment);
    } catch (RuntimeException e) {
      deregister(region);
      throw e;
    }
  }

  void deregister(long region) {
    long tokenId = Raw.getLong(region + Region.TOKEN_ID);
    long segment = Raw.getLong(region + Region.SEGMENT);
    int status = tokenId == 0 ? 0 : holdings.release(urma.unregisterSeg, segment);
    if (status != 0) {
      holdings.hold(urma.unregisterSeg, segment);
      Urma.check("unregister_seg", status);
    }
    holdings.release(urma.freeTokenId, tokenId);
    holdings.free(region);
  }

  static RegionDescriptor describe(Registration region, long offset, long length) {
    if (Raw.getInt(region.handle() + Region.LOCAL_ONLY) != 0) {
      throw new RdmaException(
          RdmaException.Kind.WRONG_STATE,
          "a descriptor would open the whole shared segment to writes: register the part with REMOTE_WRITE to allow that");
    }
    return RegionDescriptor.fromBytes(
        ByteBuffer.allocate(DESCRIPTOR_BYTES)
            .put(Wire.SEGMENT)
            .putLong(length)
            .putLong(region.address() + offset)
            .putInt(Raw.getInt(region.handle() + Region.TOKEN_VALUE))
            .put(Raw.getBytes(region.key() + Abi.TargetSeg.SEG, Abi.Seg.BYTES))
            .array());
  }

  Registration importRegion(long context, RegionDescriptor descriptor) {
    ByteBuffer body =
        Wire.body(descriptor, "a URMA region descriptor", Wire.SEGMENT, DESCRIPTOR_BYTES);
    long length = body.getLong();
    long address = body.getLong();
    try (Scratch token = new Scratch(Integer.BYTES);
        Scratch scratch = new Scratch(2 * Abi.Seg.BYTES)) {
      long seg = scratch.address();
      Raw.putInt(token.address(), body.getInt());
      Wire.copyRest(body, seg);
      int attributes = Raw.getInt(seg + Abi.Seg.ATTR);
      long start = Raw.getLong(seg + Abi.Seg.VA);
      long size = Raw.getLong(seg + Abi.Seg.LEN);
      // With has_user_info, the library would read on past the struct, as far as the peer says.
      if ((attributes & HAS_USER_INFO) != 0 || (attributes & POLICY_MASK) > Urma.TOKEN_PLAIN_TEXT) {
        throw new IllegalArgumentException(
            "the descriptor has user info or an unknown token policy: attr=0x"
                + Integer.toHexString(attributes));
      }
      if (!contains(start, size, address, length)) {
        throw new IllegalArgumentException(
            "the descriptor's range lies outside its segment: length="
                + length
                + " segment="
                + size);
      }
      long imported =
          holdings.hold(
              urma.unimportSeg,
              Urma.created(
                  "import_seg",
                  urma.importSeg.create(
                      Contexts.urmaOf(context),
                      seg,
                      token.address(),
                      0,
                      (long) (attributes >> ACCESS_SHIFT & ACCESS_MASK) << IMPORT_ACCESS_SHIFT,
                      0)));
      return new Registration(imported, address, imported);
    }
  }

  void unimport(long imported) {
    Urma.check("unimport_seg", holdings.release(urma.unimportSeg, imported));
  }

  private Registration partOfShared(long context, long address, long length, Set<Access> access) {
    long endpoint = Raw.getLong(context + Opened.ENDPOINT);
    long shared = Raw.getLong(endpoint + Endpoint.SHARED_REGION);
    if (Raw.getInt(context + Opened.SHARES) == 0
        || !contains(
            Raw.getLong(endpoint + Endpoint.SHARED_ADDRESS),
            Raw.getLong(endpoint + Endpoint.SHARED_LENGTH),
            address,
            length)) {
      throw new IllegalArgumentException(
          "the memory lies in no shared segment of this context; see UrmaOptions.sharing: address=0x"
              + Long.toHexString(address)
              + " length="
              + length);
    }
    if (!access.isEmpty() && rights(access) != READ_WRITE) {
      throw new IllegalArgumentException(
          "peers may read and write all of a shared segment, with no atomics; ask for REMOTE_WRITE or for nothing: access="
              + access);
    }
    long region = holdings.allocate(Region.BYTES);
    Raw.putInt(region + Region.LOCAL_ONLY, access.isEmpty() ? 1 : 0);
    Raw.putInt(region + Region.TOKEN_VALUE, Raw.getInt(shared + Region.TOKEN_VALUE));
    return new Registration(region, address, Raw.getLong(shared + Region.SEGMENT));
  }

  /** Some untagged builds have the symbols and the device_attr of 26.06, but longer descriptors. */
  private void checkDescriptorSize(long segment) {
    try (Scratch copy = new Scratch(Long.BYTES);
        Scratch size = new Scratch(Integer.BYTES)) {
      Urma.check(
          "get_seg_ctx",
          urma.function("get_seg_ctx").call(segment, copy.address(), size.address()));
      urma.function("put_seg_ctx").call(Raw.getLong(copy.address()));
      if (Raw.getInt(size.address()) != Abi.Seg.BYTES) {
        throw new RdmaException(
            RdmaException.Kind.UNSUPPORTED,
            "liburma's segments have another layout than UMDK 26.06's; install a tagged release: seg="
                + Raw.getInt(size.address()));
      }
    }
  }

  /** URMA has only these four sets of rights, so each right brings the lesser ones. */
  private static int rights(Set<Access> access) {
    if (access.contains(Access.REMOTE_ATOMIC)) {
      return READ_WRITE_ATOMIC;
    }
    if (access.contains(Access.REMOTE_WRITE)) {
      return READ_WRITE;
    }
    return access.isEmpty() ? LOCAL_ONLY : READ;
  }

  private static boolean contains(long start, long size, long address, long length) {
    return start > 0
        && size >= 0
        && start + size > 0
        && address >= start
        && address - start <= size - length;
  }
}
