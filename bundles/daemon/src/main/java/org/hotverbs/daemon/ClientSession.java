package org.hotverbs.daemon;

import java.io.EOFException;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.System.Logger.Level;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.hotverbs.shell.Caller;
import org.hotverbs.spi.Threads;
import org.jline.terminal.Size;
import org.jline.terminal.Terminal;
import org.jline.terminal.impl.LineDisciplineTerminal;
import org.jspecify.annotations.Nullable;

/**
 * One client of the daemon. Its command never touches the socket, since an interrupt would then
 * close it: one thread reads and one writes.
 */
final class ClientSession {
  private static final System.Logger LOG = System.getLogger(ClientSession.class.getName());
  private static final int CHUNK_BYTES = 1 << 16;
  private static final long PATIENCE_MILLIS = 100;

  private final Wire wire;
  private final Daemon.Host host;
  private final Consumer<ClientSession> onEnd;
  private final BlockingQueue<Wire.Message> outgoing = new ArrayBlockingQueue<>(64);
  private final CountDownLatch ended = new CountDownLatch(1);
  private volatile @Nullable Thread runner;
  private volatile boolean neverEnds = true;

  ClientSession(Wire wire, Daemon.Host host, Consumer<ClientSession> onEnd) {
    this.wire = wire;
    this.host = host;
    this.onEnd = onEnd;
  }

  void start() {
    Threads.daemon("attach-reader", this::read).start();
  }

  /** Says whether waiting for it would be in vain, as for a shell or a watcher. */
  boolean neverEnds() {
    return neverEnds;
  }

  void interrupt() {
    Thread thread = runner;
    if (thread == null) {
      end();
    } else {
      thread.interrupt();
    }
  }

  /** Returns whether the client has yet to say what it wants. */
  boolean isSilent() {
    return runner == null;
  }

  static String shortage(OutOfMemoryError cause) {
    return "the daemon cannot take a client: " + cause.getMessage();
  }

  /** Tells the client why it gets no thread, and hangs up. */
  void turnAway(String reason) {
    try {
      String line = "hotverbs: " + reason + "\n";
      wire.write(new Wire.Message(Wire.Kind.ERR, StandardCharsets.UTF_8.encode(line)));
      wire.write(Wire.numbers(Wire.Kind.EXIT, 1));
    } catch (IOException e) {
      LOG.log(Level.DEBUG, "a client has left", e);
    } finally {
      end();
    }
  }

  void awaitEnd(long nanos) {
    try {
      ended.await(nanos, TimeUnit.NANOSECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void read() {
    try {
      Request request = Request.from(wire.read());
      List<String> command = request.command();
      neverEnds = command.isEmpty() || Set.of("top", "events").contains(command.get(0));
      LineDisciplineTerminal terminal = command.isEmpty() ? terminalFor(request) : null;
      Thread thread = Threads.daemon("attach", () -> run(request, terminal));
      runner = thread;
      Threads.daemon("attach-writer", this::write).start();
      thread.start();
      while (true) {
        Wire.Message message = wire.read();
        if (terminal != null && message.kind() == Wire.Kind.INPUT) {
          terminal.processInputBytes(message.body().array());
        } else if (terminal != null && message.kind() == Wire.Kind.SIZE) {
          terminal.setSize(new Size(message.body().getInt(), message.body().getInt()));
          terminal.raise(Terminal.Signal.WINCH);
        }
      }
    } catch (OutOfMemoryError e) {
      turnAway(shortage(e));
    } catch (EOFException | ClosedChannelException e) {
      // Every session ends so, and a stack trace would look like a fault.
      LOG.log(Level.DEBUG, "a client has left");
    } catch (IOException | RuntimeException e) {
      LOG.log(Level.DEBUG, "a client has left", e);
    } finally {
      end();
    }
  }

  private LineDisciplineTerminal terminalFor(Request request) throws IOException {
    LineDisciplineTerminal terminal =
        new LineDisciplineTerminal(
            "attach",
            request.terminal(),
            stream(Wire.Kind.OUT),
            StandardCharsets.UTF_8,
            Terminal.SignalHandler.SIG_IGN);
    terminal.setSize(new Size(request.columns(), request.rows()));
    return terminal;
  }

  private void run(Request request, @Nullable Terminal terminal) {
    PrintStream out = new PrintStream(stream(Wire.Kind.OUT), true, StandardCharsets.UTF_8);
    PrintStream err = new PrintStream(stream(Wire.Kind.ERR), true, StandardCharsets.UTF_8);
    int status = 1;
    try (terminal) {
      if (request.version() != Request.VERSION) {
        err.println("hotverbs: the daemon is of another release; use the attach that came with it");
      } else if (terminal == null) {
        status =
            host.run(
                request.command(),
                new Caller(out, err, Path.of(request.folder()), request.screen()));
      } else {
        host.interact(terminal, Path.of(request.folder()), request.screen());
        status = 0;
      }
    } catch (InterruptedException e) {
      err.print("\r\nhotverbs: the daemon is stopping\r\n");
    } catch (Exception | LinkageError | OutOfMemoryError e) {
      Threads.warn(LOG, "a client's command broke", e);
      err.println("hotverbs: " + e);
    } finally {
      out.flush();
      try {
        send(Wire.numbers(Wire.Kind.EXIT, status));
      } catch (IOException gone) {
        end();
      }
    }
  }

  private void write() {
    try {
      while (ended.getCount() > 0) {
        Wire.Message message = outgoing.poll(PATIENCE_MILLIS, TimeUnit.MILLISECONDS);
        if (message != null) {
          wire.write(message);
          if (message.kind() == Wire.Kind.EXIT) {
            return;
          }
        }
      }
    } catch (IOException | InterruptedException e) {
      LOG.log(Level.DEBUG, "a client has left", e);
    } finally {
      end();
    }
  }

  /** Waits for a slow client, and keeps an interrupt for the command to see afterwards. */
  private void send(Wire.Message message) throws IOException {
    boolean interrupted = false;
    try {
      while (ended.getCount() > 0) {
        try {
          if (outgoing.offer(message, PATIENCE_MILLIS, TimeUnit.MILLISECONDS)) {
            return;
          }
        } catch (InterruptedException e) {
          interrupted = true;
        }
      }
      throw new IOException("the client has left");
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private OutputStream stream(Wire.Kind kind) {
    return new OutputStream() {
      @Override
      public void write(int value) throws IOException {
        write(new byte[] {(byte) value}, 0, 1);
      }

      @Override
      public void write(byte[] bytes, int offset, int length) throws IOException {
        for (int at = offset; at < offset + length; at += CHUNK_BYTES) {
          send(
              new Wire.Message(
                  kind,
                  ByteBuffer.wrap(
                      Arrays.copyOfRange(bytes, at, Math.min(at + CHUNK_BYTES, offset + length)))));
        }
      }
    };
  }

  private void end() {
    ended.countDown();
    onEnd.accept(this);
    Optional.ofNullable(runner).ifPresent(Thread::interrupt);
    try {
      wire.close();
    } catch (IOException e) {
      LOG.log(Level.DEBUG, "cannot close a client's socket", e);
    }
  }
}
