package org.hotverbs.tools.bench;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.OptionalInt;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.QueueAddress;
import org.hotverbs.rdma.RegionDescriptor;

/**
 * What two processes tell each other over TCP: the plan and the addresses first, and the result
 * last.
 */
final class AddressExchange {
  private static final long MAGIC = 0x6876_6265_6e63_6831L; // "hvbench1"
  private static final int REPORT = 0;
  private static final int ROUND = 1;

  @SuppressWarnings("ArrayRecordComponent") // Never compared or shared.
  private record Greeting(byte[] address, byte[] region) {}

  private final Socket socket;
  private final DataInputStream in;
  private final DataOutputStream out;
  private final ByteBuffer signal = ByteBuffer.allocateDirect(1);

  /** Takes a socket that belongs to a channel. */
  AddressExchange(Socket socket) throws IOException {
    this.socket = socket;
    socket.setTcpNoDelay(true);
    in = new DataInputStream(socket.getInputStream());
    out = new DataOutputStream(new java.io.BufferedOutputStream(socket.getOutputStream()));
  }

  /** Returns once both ends are connected. */
  void connect(Plan plan, End end, ConnectOptions options) throws IOException {
    String agreement =
        plan.agreement()
            + options.mtu().stream().mapToObj(mtu -> " -m " + mtu).findAny().orElse("");
    Greeting peer =
        greet(
            agreement, new Greeting(end.queuePair.address().toBytes(), end.descriptor().toBytes()));
    try {
      end.connect(
          QueueAddress.fromBytes(peer.address), RegionDescriptor.fromBytes(peer.region), options);
      out.writeByte(0);
      out.flush();
      in.readByte();
    } catch (EOFException e) {
      throw hungUp();
    } catch (IllegalArgumentException e) {
      throw new IOException("cannot connect to the peer's queue pair: " + e.getMessage(), e);
    }
  }

  /** Tells the peer the TCP port on which this end listens, or 0, and returns the peer's. */
  int exchangePorts(String agreement, int port) throws IOException {
    byte[] own = ByteBuffer.allocate(Character.BYTES).putChar((char) port).array();
    byte[] theirs = greet(agreement, new Greeting(own, new byte[0])).address;
    if (theirs.length != own.length) {
      throw notBench();
    }
    return ByteBuffer.wrap(theirs).getChar();
  }

  private Greeting greet(String agreement, Greeting own) throws IOException {
    out.writeLong(MAGIC);
    out.writeUTF(agreement);
    write(own.address);
    write(own.region);
    out.flush();
    try {
      if (in.readLong() != MAGIC) {
        throw notBench();
      }
      String theirs = in.readUTF();
      Greeting peer = new Greeting(read(), read());
      if (!theirs.equals(agreement)) {
        throw new IOException(
            "give both ends the same test: here='" + agreement + "' peer='" + theirs + "'");
      }
      return peer;
    } catch (EOFException e) {
      throw hungUp();
    }
  }

  /** Tells the server how many messages come next, and waits until it is ready for them. */
  void announceRound(int messages) throws IOException {
    out.writeByte(ROUND);
    out.writeInt(messages);
    out.flush();
    if (in.read() < 0) {
      throw hungUp();
    }
  }

  /** Returns the messages in the client's next round, or nothing if it has begun to report. */
  OptionalInt awaitRound() throws IOException {
    try {
      if (in.readByte() == REPORT) {
        return OptionalInt.empty();
      }
      int messages = in.readInt();
      out.writeByte(ROUND);
      out.flush();
      return OptionalInt.of(messages);
    } catch (EOFException e) {
      throw hungUp();
    }
  }

  void report(Result result) throws IOException {
    out.writeByte(REPORT);
    out.writeInt(result.iterations());
    out.writeDouble(result.medianMicros());
    out.writeDouble(result.p99Micros());
    out.writeDouble(result.messagesPerSecond());
    out.flush();
    // The server may still need an acknowledgement from this end's queue pair.
    in.read();
  }

  /** Says, without waiting, whether the client has begun to report. */
  boolean hasReport() throws IOException {
    SocketChannel channel = socket.getChannel();
    channel.configureBlocking(false);
    int count = channel.read(signal);
    channel.configureBlocking(true);
    if (count < 0) {
      throw hungUp();
    }
    return count > 0;
  }

  Result readReport() throws IOException {
    try {
      Result result = new Result(in.readInt(), in.readDouble(), in.readDouble(), in.readDouble());
      if (!Double.isFinite(
          result.medianMicros()
              + result.p99Micros()
              + result.megabytesPerSecond(Integer.MAX_VALUE))) {
        throw new IOException("the client's result is damaged: " + result);
      }
      return result;
    } catch (EOFException e) {
      throw hungUp();
    }
  }

  private void write(byte[] bytes) throws IOException {
    out.writeShort(bytes.length);
    out.write(bytes);
  }

  private byte[] read() throws IOException {
    byte[] bytes = new byte[in.readUnsignedShort()];
    in.readFully(bytes);
    return bytes;
  }

  private static IOException notBench() {
    return new IOException("the peer is not 'hotverbs bench'");
  }

  static IOException hungUp() {
    return new IOException("the peer hung up; see its output");
  }
}
