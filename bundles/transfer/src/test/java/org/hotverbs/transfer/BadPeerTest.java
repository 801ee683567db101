package org.hotverbs.transfer;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.ChannelOptions;
import org.hotverbs.channel.Endpoint;
import org.hotverbs.channel.Listener;
import org.hotverbs.channel.Memory;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.transfer.internal.wire.Checksum;
import org.hotverbs.transfer.internal.wire.Message;
import org.hotverbs.transfer.internal.wire.Message.Content;
import org.hotverbs.transfer.internal.wire.Message.Done;
import org.hotverbs.transfer.internal.wire.Message.Enter;
import org.hotverbs.transfer.internal.wire.Message.Hello;
import org.hotverbs.transfer.internal.wire.Message.Hole;
import org.hotverbs.transfer.internal.wire.Message.Offer;
import org.hotverbs.transfer.internal.wire.Message.Signal;
import org.hotverbs.transfer.internal.wire.Message.Start;
import org.hotverbs.transfer.internal.wire.Message.Sum;
import org.hotverbs.transfer.internal.wire.Messages;
import org.hotverbs.transfer.internal.wire.Name;
import org.hotverbs.transfer.internal.wire.Request;
import org.hotverbs.transfer.internal.wire.Response;
import org.hotverbs.transfer.internal.wire.Violation;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Each side against a scripted peer that knows the token and breaks the rules. */
class BadPeerTest extends Fixture {
  private static final Duration PATIENCE = Duration.ofSeconds(60);

  private final Endpoint peer =
      Endpoint.open(manager, ChannelOptions.builder().secret(TOKEN).build());
  private Channel channel;

  @AfterEach
  void closePeer() {
    peer.close();
  }

  static Stream<Arguments> scripts() throws Violation {
    Offer offer = new Offer(0, 0x1a4, 8, 0, name("file"));
    Request request = request(1, 8, 0);
    ByteBuffer escape = Messages.write(new Offer(0, 0x1a4, 0, 0, name("..+outside+precious")));
    escape.put(23, (byte) '/').put(31, (byte) '/');
    return Stream.of(
        Arguments.of("not a name", List.of(escape)),
        Arguments.of("out of turn: LEAVE", List.of(Signal.LEAVE)),
        Arguments.of("out of turn: END", List.of(offer, Signal.END)),
        Arguments.of("out of turn: Offer", List.of(offer, offer)),
        Arguments.of("out of turn: Request", List.of(request)),
        Arguments.of("out of turn: Sum", List.of(offer, new Sum(0, new Checksum().value()))),
        Arguments.of("being sent already", List.of(offer, new Offer(1, 0, 8, 0, offer.name()))),
        Arguments.of("segments=0", List.of(offer, new Request(1, 0, List.of()))),
        Arguments.of("next bytes", List.of(offer, request(1, 4, 4))),
        Arguments.of("next bytes", List.of(offer, request(1, 9, 0))),
        Arguments.of(
            "out of turn: Content", List.of(offer, new Content(0, ByteBuffer.allocate(9)))),
        Arguments.of("out of turn: Hole", List.of(offer, new Hole(0, 9))),
        Arguments.of("does not offer", List.of(offer, request(99, 8, 0))),
        Arguments.of("checksum", List.of(offer, request, new Sum(0, new Checksum().value()))));
  }

  @ParameterizedTest
  @MethodSource("scripts")
  void aBadMessageFailsBothSidesAndLeavesNothing(String words, List<Object> script)
      throws Exception {
    try (Receiver receiver = listen()) {
      Future<Progress> received = greet(receiver);
      assertEquals(1, channel.offer(ByteBuffer.allocateDirect(16)).key());
      assertSays(
          words,
          assertThrows(
              RdmaException.class,
              () -> {
                for (Object step : script) {
                  channel.send(
                      step instanceof Message message ? Messages.write(message) : (ByteBuffer) step,
                      PATIENCE);
                }
                while (true) {
                  hear();
                }
              }));
      assertFails(words, received);
    }
    assertEquals(List.of(), names(to));
  }

  @Test
  void foldersNestOnlyToTheLimit() throws Exception {
    try (Receiver receiver = listen()) {
      Future<Progress> received = greet(receiver);
      for (int depth = 0; depth <= Message.MAX_DEPTH; depth++) {
        say(new Enter(0x1ed, name("d")));
      }
      assertFails("out of turn: Enter", received);
    }
  }

  @Test
  void aFolderThatTurnsIntoALinkMeanwhileLeadsNowhere() throws Exception {
    try (Receiver receiver = listen()) {
      Future<Progress> received = greet(receiver);
      say(new Enter(0x1ed, name("tree")));
      say(new Offer(0, 0x1a4, 0, 0, name("new")));
      assertEquals(new Start(0, 0), hear());
      Files.move(to.resolve("tree"), to.resolve("moved"));
      Files.createSymbolicLink(to.resolve("tree"), outside);
      say(new Sum(0, new Checksum().countingOn().value()));
      assertEquals(new Done(0), hear());
      assertEquals(List.of("new"), names(to.resolve("moved")));
      channel.close();
      assertFails("the peer left", received);
    }
  }

  @Test
  void aFolderTakesOneTransferAtATime() throws Exception {
    try (Receiver receiver = listen()) {
      Future<Progress> received = greet(receiver);
      assertBothFail("another receiver", write(from.resolve("file"), 1));
      say(Signal.END);
      assertEquals(Signal.FINISHED, hear());
      assertEquals(0, received.get().files());
    }
  }

  @Test
  void aSenderKeepsTo32FilesAnd16RequestsAndOffersOnlyUnansweredBlocks() throws Exception {
    for (int i = 0; i < 40; i++) {
      write(from.resolve("f" + i), 2 * MIB);
    }
    Listener listener = peer.listen(0);
    Future<Progress> sent =
        background.submit(
            () -> Sender.send(manager, listener.address(), List.of(from), sending.build()));
    channel = listener.accept(PATIENCE);
    assertEquals(new Hello(80 * MIB), hear());
    say(Signal.WELCOME);
    assertInstanceOf(Enter.class, hear());
    for (int i = 0; i < 32; i++) {
      assertInstanceOf(Offer.class, hear());
    }
    for (int i = 0; i < 32; i++) {
      say(new Start(i, 0));
    }
    Request first = nextRequest();
    for (int i = 1; i < 16; i++) {
      assertEquals(16, nextRequest().segments().size());
    }

    Memory memory = peer.domain().allocate(MIB);
    int key = first.segments().get(0).key();
    channel.read(key, 0, memory, 0, MIB).get();
    assertThrows(ExecutionException.class, channel.read(key, MIB, memory, 0, 1)::get);
    say(new Response(first.id()));
    assertEquals(first.slot(), nextRequest().slot());
    assertThrows(ExecutionException.class, channel.read(key, 0, memory, 0, 1)::get);

    say(Signal.FINISHED);
    assertFails("out of turn: FINISHED", sent);
  }

  private Request nextRequest() throws Exception {
    Message message = hear();
    return message instanceof Sum ? nextRequest() : assertInstanceOf(Request.class, message);
  }

  private Future<Progress> greet(Receiver receiver) throws Exception {
    Future<Progress> received = background.submit(receiver::receive);
    channel = peer.connect("localhost", receiver.address().getPort());
    say(new Hello(0));
    assertEquals(Signal.WELCOME, hear());
    return received;
  }

  private void say(Message message) throws InterruptedException {
    channel.send(Messages.write(message), PATIENCE);
  }

  private Message hear() throws Exception {
    return Messages.read(channel.receive(PATIENCE));
  }

  private static Request request(int key, int length, long offset) {
    return Request.offering(0, 1, 0, new Request.Segment(key, length, 0, offset), length);
  }

  private static Name name(String text) throws Violation {
    return Name.of(text.getBytes(StandardCharsets.UTF_8));
  }
}
