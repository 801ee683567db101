package org.hotverbs.tools.pingpong;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.StandardSocketOptions;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.hotverbs.rdma.VerbsEndpoint;
import org.hotverbs.rdma.device.GidAddress;

/** The TCP connection over which the ends of ibv_rc_pingpong swap addresses. */
public final class Rendezvous implements AutoCloseable {
  private static final Pattern MESSAGE =
      Pattern.compile("(\\p{XDigit}{4}):(\\p{XDigit}{6}):(\\p{XDigit}{6}):(\\p{XDigit}{32})\0");
  private static final int MESSAGE_BYTES = 52;
  private static final byte[] DONE = "done\0".getBytes(StandardCharsets.US_ASCII);
  private static final int TIMEOUT_MILLIS = 30_000;
  private static final Duration SERVER_START = Duration.ofSeconds(5);
  private static final int RETRY_MILLIS = 100;

  private final Socket socket;
  private final boolean client;

  private Rendezvous(Socket socket, boolean client) throws IOException {
    this.socket = socket;
    this.client = client;
    socket.setSoTimeout(TIMEOUT_MILLIS);
  }

  /** Gives a server that was started at the same moment a few seconds to come up. */
  public static Rendezvous call(InetSocketAddress server) throws IOException, InterruptedException {
    long end = System.nanoTime() + SERVER_START.toNanos();
    while (true) {
      Socket socket = SocketChannel.open().socket();
      try {
        socket.connect(server, TIMEOUT_MILLIS);
        return new Rendezvous(socket, true);
      } catch (IOException e) {
        socket.close();
        if (!(e instanceof ConnectException) || System.nanoTime() - end > 0) {
          throw new IOException(
              "cannot reach "
                  + describe(server)
                  + " ("
                  + e.getMessage()
                  + "): start the server there first",
              e);
        }
      }
      Thread.sleep(RETRY_MILLIS);
    }
  }

  /** Returns where a server waits unless told otherwise. */
  public static List<InetSocketAddress> loopbackAnd(Stream<GidAddress> own, int port) {
    return Stream.concat(
            Stream.of(InetAddress.getLoopbackAddress()),
            own.filter(gid -> !gid.isLinkLocal()).map(GidAddress::toInetAddress))
        .distinct()
        .map(address -> new InetSocketAddress(address, port))
        .toList();
  }

  /** Waits for one client on any of these addresses. */
  public static Rendezvous answer(List<InetSocketAddress> addresses, Consumer<String> progress)
      throws IOException, InterruptedException {
    List<ServerSocketChannel> listeners = new ArrayList<>();
    try (Selector selector = Selector.open()) {
      for (InetSocketAddress address : addresses) {
        ServerSocketChannel listener = ServerSocketChannel.open();
        listeners.add(listener);
        try {
          listener.setOption(StandardSocketOptions.SO_REUSEADDR, true).bind(address);
        } catch (IOException e) {
          throw new IOException(
              "cannot listen on "
                  + describe(address)
                  + " ("
                  + e.getMessage()
                  + "): choose another port with -p, or another address",
              e);
        }
        listener.configureBlocking(false).register(selector, SelectionKey.OP_ACCEPT);
      }
      progress.accept(
          "waiting for a client on "
              + addresses.stream().map(Rendezvous::describe).collect(Collectors.joining(" and ")));
      while (!Thread.interrupted()) {
        selector.select(key -> {});
        for (ServerSocketChannel listener : listeners) {
          SocketChannel accepted = listener.accept();
          if (accepted != null) {
            return new Rendezvous(accepted.socket(), false);
          }
        }
      }
      throw new InterruptedException();
    } finally {
      for (ServerSocketChannel listener : listeners) {
        listener.close();
      }
    }
  }

  /**
   * Swaps addresses and returns the peer's. The server connects before it answers, as the C one
   * does.
   */
  public VerbsEndpoint exchange(VerbsEndpoint local, int mtu, Consumer<VerbsEndpoint> connect)
      throws IOException {
    byte[] own =
        String.format(
                "%04x:%06x:%06x:%s\0",
                local.lid(),
                local.queuePair(),
                local.psn(),
                HexFormat.of().formatHex(local.gid().toBytes()))
            .getBytes(StandardCharsets.US_ASCII);
    if (client) {
      socket.getOutputStream().write(own);
    }
    VerbsEndpoint peer = parse(socket.getInputStream().readNBytes(MESSAGE_BYTES), mtu);
    connect.accept(peer);
    socket.getOutputStream().write(client ? DONE : own);
    if (!client && socket.getInputStream().readNBytes(DONE.length).length < DONE.length) {
      throw new IOException("the client hung up before it was connected; see its output");
    }
    return peer;
  }

  /** Returns the connection, for ends that speak another protocol. */
  public Socket socket() {
    return socket;
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }

  static VerbsEndpoint parse(byte[] message, int mtu) throws IOException {
    Matcher fields = MESSAGE.matcher(new String(message, StandardCharsets.US_ASCII));
    if (!fields.matches()) {
      throw new IOException(
          message.length == 0
              ? "the peer hung up without giving its address; see its output"
              : "the peer does not speak ibv_rc_pingpong's protocol");
    }
    int lid = Integer.parseInt(fields.group(1), 16);
    GidAddress gid = GidAddress.fromBytes(HexFormat.of().parseHex(fields.group(4)));
    if (lid == 0 && gid.equals(new GidAddress(0, 0))) {
      throw new IOException(
          "the peer gave neither a LID nor a GID: on RoCE, start ibv_rc_pingpong with -g and a GID index");
    }
    return new VerbsEndpoint(
        lid,
        Integer.parseInt(fields.group(2), 16),
        Integer.parseInt(fields.group(3), 16),
        gid,
        mtu,
        1);
  }

  private static String describe(InetSocketAddress address) {
    return address.getHostString() + " port " + address.getPort();
  }
}
