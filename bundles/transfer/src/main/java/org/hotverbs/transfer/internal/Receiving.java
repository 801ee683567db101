package org.hotverbs.transfer.internal;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.stream.IntStream;
import org.hotverbs.channel.Memory;
import org.hotverbs.transfer.Progress;
import org.hotverbs.transfer.TransferOptions;
import org.hotverbs.transfer.internal.disk.Destination;
import org.hotverbs.transfer.internal.disk.Folder;
import org.hotverbs.transfer.internal.wire.Message;
import org.hotverbs.transfer.internal.wire.Message.AboutFile;
import org.hotverbs.transfer.internal.wire.Message.Done;
import org.hotverbs.transfer.internal.wire.Message.Enter;
import org.hotverbs.transfer.internal.wire.Message.Hello;
import org.hotverbs.transfer.internal.wire.Message.Offer;
import org.hotverbs.transfer.internal.wire.Message.Signal;
import org.hotverbs.transfer.internal.wire.Request;
import org.hotverbs.transfer.internal.wire.Violation;
import org.jspecify.annotations.Nullable;

/**
 * The receiver's side of one transfer: the caller's thread listens and starts reads, and one for
 * each file writes it.
 */
final class Receiving {
  /** Folders that have been left, and may wait for their files or for the disk. */
  private static final int MAX_FINISHING = 2 * Message.MAX_FILES;

  /** A folder, with one use for being current or above, and one for each file under way in it. */
  private record Open(Folder folder, AtomicInteger uses) {}

  private final Conversation conversation;
  private final Landing landing;
  private final Meter meter;
  private final ArrayDeque<Open> current = new ArrayDeque<>();
  private final Set<Folder> unfinished = ConcurrentHashMap.newKeySet();
  private final Semaphore finishing = new Semaphore(MAX_FINISHING);
  private final AtomicReferenceArray<@Nullable IncomingFile> files =
      new AtomicReferenceArray<>(Message.MAX_FILES);

  private Receiving(Conversation conversation, Memory memory, Meter meter) {
    this.conversation = conversation;
    this.landing = new Landing(conversation.channel, memory);
    this.meter = meter;
  }

  static Progress run(
      Conversation conversation, Memory memory, Path folder, TransferOptions options)
      throws IOException, InterruptedException {
    AtomicReference<@Nullable Progress> result = new AtomicReference<>();
    conversation.lead(
        () -> {
          Hello hello = Conversation.expect(Hello.class, conversation.hear());
          Receiving receiving =
              new Receiving(conversation, memory, new Meter(options, hello.totalBytes()));
          conversation.afterwards(receiving.landing::awaitReads);
          Destination destination =
              Destination.open(folder, options.overwrite(), options.notices());
          conversation.afterwards(destination);
          conversation.afterwards(receiving::closeUnfinished);
          receiving.converse(destination.root());
          destination.requireComplete();
          result.set(receiving.meter.now());
        },
        Signal.FINISHED);
    return Objects.requireNonNull(result.get());
  }

  private void converse(Folder root) throws IOException, InterruptedException {
    push(root);
    conversation.say(Signal.WELCOME);
    for (Message message = conversation.hear();
        message != Signal.END;
        message = conversation.hear()) {
      if (message instanceof Offer offer && files.get(offer.file()) == null) {
        start(offer);
      } else if (message instanceof Enter enter && current.size() <= Message.MAX_DEPTH) {
        push(current.element().folder().enter(enter.name(), enter.mode()));
        meter.folderFound();
      } else if (message == Signal.LEAVE && current.size() > 1) {
        release(current.pop());
      } else {
        deliver(Conversation.expect(AboutFile.class, message));
      }
    }
    if (current.size() > 1
        || IntStream.range(0, files.length()).anyMatch(number -> files.get(number) != null)) {
      throw Conversation.unexpected(Signal.END);
    }
    release(current.pop());
    finishing.acquire(MAX_FINISHING);
  }

  private void start(Offer offer) {
    Open parent = current.element();
    parent.uses().incrementAndGet();
    IncomingFile file = new IncomingFile(conversation, landing, meter, parent.folder(), offer);
    files.set(offer.file(), file);
    conversation.start(
        () -> {
          file.receive();
          release(parent);
          files.set(offer.file(), null);
          conversation.say(new Done(offer.file()));
        });
  }

  private void deliver(AboutFile message) throws Violation {
    IncomingFile file = files.get(message.file());
    if (file == null
        || !file.deliver(message instanceof Request request ? landing.pull(request) : message)) {
      throw Conversation.unexpected(message);
    }
  }

  private void push(Folder folder) {
    unfinished.add(folder);
    current.push(new Open(folder, new AtomicInteger(1)));
  }

  /** One sync of a folder serves all its files, and runs beside the rest of the transfer. */
  private void release(Open open) throws InterruptedException {
    if (open.uses().decrementAndGet() == 0) {
      finishing.acquire();
      conversation.start(
          () -> {
            try (Folder folder = open.folder()) {
              unfinished.remove(folder);
              folder.finish();
            }
          },
          finishing::release);
    }
  }

  private void closeUnfinished() throws IOException {
    for (Folder folder : unfinished) {
      folder.close();
    }
  }
}
