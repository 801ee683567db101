package org.hotverbs.itest;

import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.ChannelOptions;
import org.hotverbs.channel.Endpoint;
import org.hotverbs.channel.Listener;
import org.hotverbs.channel.Memory;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.Settings;

/**
 * One end of {@link ReleasedVersionIT}'s channel: the client if it is given a port. It also runs on
 * the released jars, so it may use only their API.
 */
final class FailoverPeer {
  private static final Duration SOON = Duration.ofSeconds(30);
  private static final int MESSAGES_IN_A_ROUND = 60;
  private static final int WINDOW_BYTES = 512 << 10;
  private static final int[] LENGTHS = {
    0,
    1,
    67,
    4000,
    Channel.MAX_EAGER_BYTES,
    Channel.MAX_EAGER_BYTES + 1,
    100_000,
    30,
    5,
    (1 << 20) + 3
  };

  /** An end of the channel. */
  private enum Role {
    CLIENT,
    SERVER;

    Role other() {
      return this == CLIENT ? SERVER : CLIENT;
    }
  }

  private final DeviceManager manager;
  private final Endpoint endpoint;
  private final Channel channel;
  private final Role role;
  private final List<Integer> peersKeys = new ArrayList<>();
  private int round;
  private int removals;

  private FailoverPeer(DeviceManager manager, Endpoint endpoint, Channel channel, Role role) {
    this.manager = manager;
    this.endpoint = endpoint;
    this.channel = channel;
    this.role = role;
  }

  public static void main(String[] arguments) throws Exception {
    Map<String, String> settings =
        Map.of(
            Settings.SYSFS,
            "/nonexistent",
            Settings.SOFTWARE_DEVICES,
            "soft0=127.0.0.1:0,soft1=127.0.0.1:0,soft2=127.0.0.1:0");
    try (DeviceManager manager = DeviceManager.open(Settings.of(settings));
        Endpoint endpoint =
            Endpoint.open(manager, ChannelOptions.builder().timeout(SOON).build())) {
      if (arguments.length == 0) {
        Listener listener = endpoint.listen(0);
        System.out.println("listening on " + listener.address().getPort());
        new FailoverPeer(manager, endpoint, listener.accept(SOON), Role.SERVER)
            .run(listener::close);
      } else {
        Channel channel = endpoint.connect("127.0.0.1", Integer.parseInt(arguments[0]));
        new FailoverPeer(manager, endpoint, channel, Role.CLIENT).run(() -> {});
      }
    }
    Path jar = Path.of(Channel.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    System.out.println("closed cleanly with " + jar.toRealPath());
  }

  private void run(Runnable closeListener) throws Exception {
    exchange(null);
    exchange(Role.CLIENT);
    exchange(Role.SERVER);
    closeListener.run();
    exchange(null); // After this round the client knows that the listener is closed.
    exchange(Role.CLIENT);
    exchange(Role.SERVER);
    require(
        channel.failovers() >= removals,
        "failovers=" + channel.failovers() + " removals=" + removals);
    close();
  }

  /**
   * Each end offers one more window, reads all of its peer's, and sends messages.
   *
   * @param loser the end that removes its device meanwhile, or null
   */
  private void exchange(Role loser) throws Exception {
    ByteBuffer shown = ByteBuffer.allocateDirect(WINDOW_BYTES).put(window(role, round)).flip();
    channel.send(ByteBuffer.allocate(Integer.BYTES).putInt(0, channel.offer(shown).key()), SOON);
    peersKeys.add(channel.receive(SOON).getInt());

    try (Memory memory = endpoint.domain().allocate(peersKeys.size() * WINDOW_BYTES)) {
      FutureTask<Void> sending = new FutureTask<>(() -> sendAndRead(memory, loser == role));
      Thread sender = new Thread(sending);
      sender.setDaemon(true);
      sender.start();
      for (int i = 0; i < MESSAGES_IN_A_ROUND; i++) {
        require(
            message(role.other(), i).equals(channel.receive(SOON)), "message " + i + " differs");
      }
      sending.get();
      for (int i = 0; i < peersKeys.size(); i++) {
        require(
            window(role.other(), i).equals(memory.buffer().slice(i * WINDOW_BYTES, WINDOW_BYTES)),
            "window " + i + " differs");
      }
    }
    removals += loser == null ? 0 : 1;
    round++;
  }

  /** Removes the device with reads and messages under way, and with more messages to come. */
  private Void sendAndRead(Memory into, boolean removeDevice) throws Exception {
    List<CompletableFuture<Void>> reads = new ArrayList<>();
    for (int i = 0; i < MESSAGES_IN_A_ROUND; i++) {
      channel.send(message(role, i), SOON);
      if (i == MESSAGES_IN_A_ROUND / 2) {
        for (int key : peersKeys) {
          reads.add(channel.read(key, 0, into, reads.size() * WINDOW_BYTES, WINDOW_BYTES));
        }
        if (removeDevice) {
          manager.remove(channel.device());
        }
      }
    }
    for (CompletableFuture<Void> read : reads) {
      read.get(SOON.toSeconds(), TimeUnit.SECONDS);
    }
    return null;
  }

  /** The client closes right after a large message, which must still arrive. */
  private void close() throws InterruptedException {
    int large = LENGTHS.length - 1;
    if (role == Role.CLIENT) {
      require(message(Role.SERVER, 1).equals(channel.receive(SOON)), "the server is not done");
      channel.send(message(role, large), SOON);
    } else {
      channel.send(message(role, 1), SOON);
      require(
          message(Role.CLIENT, large).equals(channel.receive(SOON)), "the last message differs");
      require(channel.receive(SOON) == null, "a message came after the last");
    }
    channel.close();
    require(channel.failure().isEmpty(), "the channel failed: " + channel.failure());
  }

  private ByteBuffer message(Role from, int index) {
    return bytes(from, 1 + round * MESSAGES_IN_A_ROUND + index, LENGTHS[index % LENGTHS.length]);
  }

  private static ByteBuffer window(Role owner, int index) {
    return bytes(owner, -index, WINDOW_BYTES);
  }

  private static ByteBuffer bytes(Role from, int number, int length) {
    byte[] bytes = new byte[length];
    new SplittableRandom(2L * number + from.ordinal()).nextBytes(bytes);
    return ByteBuffer.wrap(bytes);
  }

  private void require(boolean condition, String otherwise) {
    if (!condition) {
      throw new AssertionError(role + " in round " + round + ": " + otherwise);
    }
  }
}
