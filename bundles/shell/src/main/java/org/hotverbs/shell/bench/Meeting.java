package org.hotverbs.shell.bench;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.OpaqueBytes;
import org.hotverbs.rdma.QueueAddress;
import org.hotverbs.rdma.RegionDescriptor;

/**
 * What two processes tell each other over TCP: the plan and the addresses first, and the result
 * last.
 */
final class Meeting {
  private static final long MAGIC = 0x6876_6265_6e63_6831L; // "hvbench1"

  private final Socket socket;
  private final DataInputStream in;
  private final DataOutputStream out;
  private final ByteBuffer signal = ByteBuffer.allocateDirect(1);

  /** Takes a socket that belongs to a channel. */
  Meeting(Socket socket) throws IOException {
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
    out.writeLong(MAGIC);
    out.writeUTF(agreement);
    write(end.queuePair.address());
    write(end.descriptor());
    out.flush();
    try {
      if (in.readLong() != MAGIC) {
        throw new IOException("the peer is not 'hotverbs bench'");
      }
      String theirs = in.readUTF();
      byte[] address = read();
      byte[] region = read();
      if (!theirs.equals(agreement)) {
        throw new IOException(
            "give both ends the same test: here='" + agreement + "' peer='" + theirs + "'");
      }
      end.connect(QueueAddress.fromBytes(address), RegionDescriptor.fromBytes(region), options);
      out.writeByte(0);
      out.flush();
      in.readByte();
    } catch (EOFException e) {
      throw hungUp();
    } catch (IllegalArgumentException e) {
      throw new IOException("cannot connect to the peer's queue pair: " + e.getMessage(), e);
    }
  }

  void report(Result result) throws IOException {
    out.writeByte(0);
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

  private void write(OpaqueBytes value) throws IOException {
    byte[] bytes = value.toBytes();
    out.writeShort(bytes.length);
    out.write(bytes);
  }

  private byte[] read() throws IOException {
    byte[] bytes = new byte[in.readUnsignedShort()];
    in.readFully(bytes);
    return bytes;
  }

  private static IOException hungUp() {
    return new IOException("the peer hung up; see its output");
  }
}
