package org.hotverbs.transfer.internal;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.stream.IntStream;
import org.hotverbs.channel.Endpoint;
import org.hotverbs.rdma.Rdma;
import org.hotverbs.transfer.Progress;
import org.hotverbs.transfer.TransferOptions;
import org.hotverbs.transfer.internal.disk.Source;
import org.hotverbs.transfer.internal.wire.Message;
import org.hotverbs.transfer.internal.wire.Message.AboutFile;
import org.hotverbs.transfer.internal.wire.Message.Enter;
import org.hotverbs.transfer.internal.wire.Message.Hello;
import org.hotverbs.transfer.internal.wire.Message.Signal;
import org.hotverbs.transfer.internal.wire.Name;
import org.hotverbs.transfer.internal.wire.Response;
import org.jspecify.annotations.Nullable;

/**
 * The sender's side of one transfer: one thread walks the tree, one for each file reads it, and the
 * caller's listens.
 */
public final class Sending {
  private final Conversation conversation;
  private final Blocks blocks;
  private final Meter meter;
  private final BlockingQueue<Integer> freeNumbers =
      new ArrayBlockingQueue<>(
          Message.MAX_FILES, false, IntStream.range(0, Message.MAX_FILES).boxed().toList());
  private final AtomicReferenceArray<@Nullable OutgoingFile> files =
      new AtomicReferenceArray<>(Message.MAX_FILES);
  private final Set<Source> retained = ConcurrentHashMap.newKeySet();
  private volatile boolean ended;

  private Sending(Conversation conversation, Blocks blocks, Meter meter) {
    this.conversation = conversation;
    this.blocks = blocks;
    this.meter = meter;
  }

  public static Progress run(
      Rdma rdma, InetSocketAddress receiver, List<Path> paths, TransferOptions options)
      throws IOException, InterruptedException {
    List<Source> sources = Source.named(paths);
    Set<Name> names = new HashSet<>();
    long totalBytes = 0;
    for (Source source : sources) {
      if (!names.add(source.name())) {
        throw new IllegalArgumentException(
            "two paths would arrive under one name: name=" + source.name());
      }
      totalBytes += bytesUnder(source, 0);
    }
    try (Endpoint endpoint = Conversation.endpoint(rdma, options)) {
      Blocks blocks = new Blocks(endpoint.domain());
      Sending sending =
          new Sending(
              new Conversation(endpoint.connect(receiver.getHostString(), receiver.getPort())),
              blocks,
              new Meter(options, totalBytes));
      try {
        sending.conversation.lead(() -> sending.converse(sources));
      } finally {
        for (Source unsent : sending.retained) {
          unsent.close();
        }
      }
      return sending.meter.now();
    }
  }

  private void converse(List<Source> sources) throws IOException, InterruptedException {
    conversation.say(new Hello(meter.now().totalBytes()));
    Message message = conversation.hear();
    if (message != Signal.WELCOME) {
      throw Conversation.unexpected(message);
    }
    conversation.start(() -> offerAll(sources));
    for (message = conversation.hear();
        message != Signal.FINISHED || !ended;
        message = conversation.hear()) {
      if (message instanceof Response response) {
        meter.transferred(blocks.answered(response));
      } else {
        AboutFile about = Conversation.expect(AboutFile.class, message);
        OutgoingFile file = files.get(about.file());
        if (file == null || !file.deliver(about)) {
          throw Conversation.unexpected(message);
        }
      }
    }
  }

  private void offerAll(List<Source> sources) throws IOException, InterruptedException {
    for (Source source : sources) {
      offer(source, 0);
    }
    for (int i = 0; i < Message.MAX_FILES; i++) {
      freeNumbers.take();
    }
    ended = true;
    conversation.say(Signal.END);
  }

  private void offer(Source source, int depth) throws IOException, InterruptedException {
    if (source.attributes().isRegularFile()) {
      int number = freeNumbers.take();
      Source own = source.retain();
      retained.add(own);
      OutgoingFile file = new OutgoingFile(conversation, blocks, meter, own, number);
      files.set(number, file);
      conversation.say(file.offer());
      conversation.start(
          () -> {
            file.send();
            retained.remove(own);
            own.close();
            files.set(number, null);
            freeNumbers.add(number);
          });
    } else if (source.attributes().isDirectory()) {
      offerFolder(source, depth);
    } else {
      meter.skipped(
          source.path(),
          source.attributes().isSymbolicLink()
              ? "it is a link"
              : "it is neither a file nor a folder");
    }
  }

  private void offerFolder(Source folder, int depth) throws IOException, InterruptedException {
    if (depth == Message.MAX_DEPTH) {
      throw new IOException(
          "cannot send "
              + folder.path()
              + ": it lies more than "
              + Message.MAX_DEPTH
              + " folders deep");
    }
    folder.requireReadable();
    meter.folderFound();
    conversation.say(new Enter(folder.mode(), folder.name()));
    folder.forEachEntry(entry -> offer(entry, depth + 1));
    conversation.say(Signal.LEAVE);
  }

  /** Counts for the progress bar only. */
  private static long bytesUnder(Source source, int depth) throws InterruptedException {
    long[] total = {source.attributes().isRegularFile() ? source.size() : 0};
    if (source.attributes().isDirectory() && depth < Message.MAX_DEPTH) {
      try {
        source.forEachEntry(entry -> total[0] += bytesUnder(entry, depth + 1));
      } catch (IOException reportedLaterToBothSides) {
        return total[0];
      }
    }
    return total[0];
  }
}
