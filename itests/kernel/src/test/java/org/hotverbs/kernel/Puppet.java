package org.hotverbs.kernel;

import static org.awaitility.Awaitility.await;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/** The kernel's end of a connection: wire/puppet.c in the guest, reached over TCP. */
final class Puppet implements AutoCloseable {
  static final String ADDRESS = "10.78.0.2";
  private static final int PORT = 18600;

  private final Socket socket;
  private final PrintWriter commands;
  private final BufferedReader answers;

  Puppet() throws IOException {
    socket =
        await()
            .atMost(Duration.ofMinutes(5))
            .ignoreExceptionsInstanceOf(IOException.class)
            .until(() -> new Socket(ADDRESS, PORT), Socket::isConnected);
    socket.setSoTimeout(120_000);
    socket.setTcpNoDelay(true);
    commands = new PrintWriter(socket.getOutputStream(), true, StandardCharsets.US_ASCII);
    answers =
        new BufferedReader(
            new InputStreamReader(socket.getInputStream(), StandardCharsets.US_ASCII));
  }

  void tell(String verb, long... arguments) {
    commands.println(
        verb
            + LongStream.of(arguments)
                .mapToObj(value -> " " + value)
                .collect(Collectors.joining()));
  }

  List<Long> ask(String verb, long... arguments) throws IOException {
    tell(verb, arguments);
    return Pattern.compile(" ")
        .splitAsStream(Objects.requireNonNull(answers.readLine(), "the puppet has gone"))
        .map(Long::valueOf)
        .toList();
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
