package org.hotverbs.standin.ascend;

import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ffi.Scratch;
import org.hotverbs.rdma.Access;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.VerbsEndpoint;
import org.hotverbs.rdma.ascend.AscendControlPlane;
import org.hotverbs.rdma.ascend.NpuLayout;
import org.hotverbs.rdma.ascend.QueueLayout;
import org.hotverbs.rdma.ascend.QueueLayout.CompletionRing;
import org.hotverbs.rdma.ascend.QueueLayout.Span;
import org.hotverbs.rdma.ascend.QueueLayout.WorkRing;
import org.hotverbs.rdma.device.Gid;
import org.hotverbs.rdma.device.GidAddress;
import org.hotverbs.rdma.device.PciInfo;
import org.hotverbs.rdma.device.PortInfo;
import org.jspecify.annotations.Nullable;

/** The control plane of the NPU in {@code npu.c}. */
public final class StandInNpu implements AscendControlPlane, AscendControlPlane.Npu {
  public static final int DIRECT_PAGE = 4096;
  public static final int POOL_PAGE = 2 << 20;

  private static final GidAddress ADDRESS = GidAddress.of(InetAddress.getLoopbackAddress());
  private static final int NUMBERS = 4096;
  private static final int PLAIN_STREAM = 0x57;
  private static final int STREAM = 0x58;

  private final AscendStandIn npu = AscendStandIn.get();
  private final int pageBytes;
  private final AtomicInteger open = new AtomicInteger();
  private volatile UnaryOperator<QueueLayout> distortion = UnaryOperator.identity();
  private volatile @Nullable QueueLayout latest;
  private volatile boolean namesContext = true;
  private volatile int serviceLevel;
  private int nextNumber = 0x123;

  public StandInNpu(int pageBytes) {
    this.pageBytes = pageBytes;
  }

  /** Makes it misdescribe the queues that it creates from now on. */
  public void distort(UnaryOperator<QueueLayout> how) {
    distortion = how;
  }

  /** Makes it like one that was written before there were contexts and live service levels. */
  public StandInNpu asFirstReleased() {
    namesContext = false;
    return this;
  }

  /** Returns the level that a connected queue pair was last changed to. */
  public int changedServiceLevel() {
    return serviceLevel;
  }

  public QueueLayout latestQueue() {
    return Objects.requireNonNull(latest);
  }

  /** Counts the NPU, queues and regions that were handed out and not closed. */
  public int openObjects() {
    return open.get();
  }

  @Override
  public Optional<Npu> open(PciInfo function) {
    open.incrementAndGet();
    return Optional.of(this);
  }

  @Override
  public NpuLayout layout() {
    return new NpuLayout(3, 65_536, 1, 8, 255, 4096, 2, pageBytes);
  }

  @Override
  public List<PortInfo> ports() {
    return List.of(
        new PortInfo(
            1,
            PortInfo.State.ACTIVE,
            null,
            "Ethernet",
            null,
            null,
            4096,
            List.of(new Gid(0, ADDRESS, Gid.ROCE_V2, null))));
  }

  @Override
  public long doorbellStream() {
    return namesContext ? STREAM : PLAIN_STREAM;
  }

  @Override
  public long doorbellContext() {
    return namesContext ? AscendStandIn.CONTEXT : Npu.super.doorbellContext();
  }

  @Override
  public Queue createQueue(int port, Gid source, int sendDepth, int receiveDepth, int maxSegments) {
    int sends = slotsFor(sendDepth);
    int receives = slotsFor(receiveDepth);
    int[] lengths = {sends * 32, 4, receives * 32, 4, sends * 64 + receives * 32, 4, 4};
    int bytes =
        Math.max(pageBytes, slotsFor(IntStream.of(lengths).map(StandInNpu::wholePages).sum()));
    long memory = npu.call("allocate", bytes);
    List<Span> spans = new ArrayList<>();
    long next = memory;
    for (int length : lengths) {
      spans.add(new Span(next, length));
      next += wholePages(length);
    }
    long buffer = spans.get(4).address();
    int number =
        create(
            buffer,
            sends,
            buffer + sends * 64L,
            receives,
            2,
            spans.get(6).address(),
            spans.get(0).address(),
            sends,
            spans.get(2).address(),
            receives);
    QueueLayout layout =
        new QueueLayout(
            number,
            number + 1000,
            spans.get(4),
            new WorkRing(0, sends, 64, sends, 2, spans.get(5)),
            new WorkRing(sends * 64, receives, 32, receives, 2, spans.get(6)),
            new CompletionRing(2 * number, sends, 32, spans.get(0), spans.get(1)),
            new CompletionRing(2 * number + 1, receives, 32, spans.get(2), spans.get(3)),
            pageBytes == POOL_PAGE ? new QueueLayout.Pool(number, new Span(memory, bytes)) : null);
    latest = layout;
    open.incrementAndGet();
    return new StandInQueue(number, memory, distortion.apply(layout));
  }

  private int create(long... shape) {
    try (Scratch words = new Scratch(shape.length * Long.BYTES)) {
      Raw.view(words.address(), shape.length * Long.BYTES).asLongBuffer().put(shape);
      int number;
      do {
        number = nextNumber;
        nextNumber = number % (NUMBERS - 1) + 1;
      } while ((int) npu.call("create", number, words.address()) == 0);
      return number;
    }
  }

  @Override
  public Region register(long address, long length, boolean writable, Set<Access> access) {
    int rights =
        (writable ? 1 : 0)
            | (access.contains(Access.REMOTE_READ) ? 2 : 0)
            | (access.contains(Access.REMOTE_WRITE) ? 4 : 0);
    int key = (int) npu.call("register", address, length, rights);
    open.incrementAndGet();
    return new Region() {
      @Override
      public long address() {
        return address;
      }

      @Override
      public int localKey() {
        return key;
      }

      @Override
      public int remoteKey() {
        return key;
      }

      @Override
      public void close() {
        npu.call("deregister", key);
        open.decrementAndGet();
      }
    };
  }

  @Override
  public void close() {
    open.decrementAndGet();
  }

  private static int slotsFor(int depth) {
    return Math.max(1, Integer.highestOneBit(depth - 1) * 2);
  }

  private static int wholePages(int length) {
    return (length + DIRECT_PAGE - 1) & -DIRECT_PAGE;
  }

  private final class StandInQueue implements Queue {
    private final int number;
    private final long memory;
    private final QueueLayout layout;

    StandInQueue(int number, long memory, QueueLayout layout) {
      this.number = number;
      this.memory = memory;
      this.layout = layout;
    }

    @Override
    public QueueLayout layout() {
      return layout;
    }

    @Override
    public VerbsEndpoint endpoint() {
      return new VerbsEndpoint(0, number, 0, ADDRESS, 4096, 128);
    }

    @Override
    public void connect(VerbsEndpoint peer, ConnectOptions options, int serviceLevel) {
      npu.call("connect", number, peer.queuePair(), options.rnrRetries());
    }

    @Override
    public void setServiceLevel(int level) {
      if (!namesContext) {
        Queue.super.setServiceLevel(level);
      }
      serviceLevel = level;
    }

    @Override
    public void halt() {
      npu.call("halt", number);
    }

    @Override
    public void reset() {
      npu.call("reset", number);
    }

    @Override
    public void close() {
      npu.call("destroy", number);
      npu.call("free", memory);
      open.decrementAndGet();
    }
  }
}
