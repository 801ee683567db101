package org.hotverbs.daemon;

import java.io.IOException;
import java.io.PrintStream;
import java.lang.System.Logger.Level;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedByInterruptException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import org.hotverbs.shell.Caller;
import org.jline.terminal.Terminal;
import org.jline.terminal.TerminalBuilder;

/** The client's end of a daemon's socket. It needs no framework. */
@SuppressWarnings("SystemOut")
public final class Attach {
  /** Gogo takes any stream that is not one of its own pipes for a terminal, and colours it. */
  public static final String PLAIN_GREP = "grep = { gogo:grep --color=never $args }";

  private static final String TOO_LONG = "a command or script has at most 4 MiB; split it";

  private Attach() {}

  /** Runs a command, or with none a shell, in the daemon on a socket. Returns the exit status. */
  public static int run(Path socket, List<String> command) throws IOException {
    if (!command.isEmpty()) {
      return call(socket, command, Caller.Screen.ofThisProcess());
    } else if (Caller.Screen.isTerminal(0) && Caller.Screen.isTerminal(1)) {
      try (Wire wire = new Wire(connect(socket))) {
        return interact(wire);
      }
    }
    return call(socket, List.of("-c", scriptFromInput()), Caller.Screen.ofThisProcess());
  }

  /** Runs one command, and prints what it prints. An interrupt ends it, with the status 0. */
  public static int call(Path socket, List<String> command, Caller.Screen screen)
      throws IOException {
    Wire.Message request = request(command, screen, "dumb", 0, 0);
    try (Wire wire = new Wire(connect(socket))) {
      tell(wire, request); // A daemon that has hung up already has left its reason to be read.
      return relay(wire);
    } catch (ClosedByInterruptException quit) {
      return 0;
    }
  }

  public static String scriptFromInput() throws IOException {
    byte[] script = System.in.readNBytes(Wire.MAX_BYTES + 1);
    if (script.length > Wire.MAX_BYTES) {
      throw new IOException(TOO_LONG);
    }
    return new String(script, StandardCharsets.UTF_8).replace("\r\n", "\n");
  }

  private static java.nio.channels.SocketChannel connect(Path socket) throws IOException {
    try {
      return PrivateSocket.connect(socket);
    } catch (java.net.SocketException e) {
      throw new IOException(
          String.valueOf(e.getMessage()).contains("denied")
              ? "only the daemon's own user may open "
                  + socket
                  + "; run attach as that user, as with sudo -u"
              : "no daemon serves on "
                  + socket
                  + "; start one with 'hotverbs serve', or give its --socket",
          e);
    }
  }

  private static Wire.Message request(
      List<String> command, Caller.Screen screen, String terminal, int columns, int rows)
      throws IOException {
    Wire.Message message =
        new Request(
                Request.VERSION,
                command,
                Path.of("").toAbsolutePath().toString(),
                screen,
                terminal,
                columns,
                rows)
            .toMessage();
    if (message.body().remaining() > Wire.MAX_BYTES) {
      throw new IOException(TOO_LONG);
    }
    return message;
  }

  /** The daemon edits the lines, so this end only passes keys and sizes on. */
  private static int interact(Wire wire) throws IOException {
    try (Terminal terminal = TerminalBuilder.builder().system(true).build()) {
      org.jline.terminal.Attributes saved = terminal.enterRawMode();
      org.jline.terminal.Attributes raw = terminal.getAttributes();
      raw.setLocalFlag(org.jline.terminal.Attributes.LocalFlag.ISIG, false);
      raw.setControlChar(org.jline.terminal.Attributes.ControlChar.VMIN, 1);
      raw.setControlChar(org.jline.terminal.Attributes.ControlChar.VTIME, 0);
      terminal.setAttributes(raw);
      try {
        wire.write(
            request(
                List.of(),
                Caller.Screen.ofThisProcess(),
                terminal.getType(),
                terminal.getWidth(),
                terminal.getHeight()));
        terminal.handle(
            Terminal.Signal.WINCH,
            signal ->
                tell(
                    wire, Wire.numbers(Wire.Kind.SIZE, terminal.getWidth(), terminal.getHeight())));
        Thread keys = new Thread(() -> passKeys(wire), "keys");
        keys.setDaemon(true);
        keys.start();
        return relay(wire);
      } finally {
        terminal.setAttributes(saved);
      }
    }
  }

  private static void passKeys(Wire wire) {
    byte[] keys = new byte[1024];
    try (wire) {
      for (int count = System.in.read(keys); count > 0; count = System.in.read(keys)) {
        wire.write(new Wire.Message(Wire.Kind.INPUT, ByteBuffer.wrap(keys, 0, count)));
      }
    } catch (IOException e) {
      System.getLogger(Attach.class.getName())
          .log(Level.DEBUG, "the terminal or the daemon has gone", e);
    }
  }

  private static void tell(Wire wire, Wire.Message message) {
    try {
      wire.write(message);
    } catch (IOException e) {
      System.getLogger(Attach.class.getName()).log(Level.DEBUG, "the daemon has gone", e);
    }
  }

  private static int relay(Wire wire) throws IOException {
    try {
      while (true) {
        Wire.Message message = wire.read();
        if (message.kind() == Wire.Kind.EXIT) {
          return message.body().getInt();
        }
        PrintStream target = message.kind() == Wire.Kind.ERR ? System.err : System.out;
        target.writeBytes(message.body().array());
        if (target.checkError()) {
          return 0; // Its reader has seen enough, as head does.
        }
      }
    } catch (ClosedByInterruptException quit) {
      throw quit;
    } catch (IOException e) {
      throw new IOException("the daemon went away before the command ended", e);
    }
  }
}
