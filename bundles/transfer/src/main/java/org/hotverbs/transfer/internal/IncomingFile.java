package org.hotverbs.transfer.internal;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.attribute.FileTime;
import java.util.OptionalLong;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;
import org.hotverbs.transfer.internal.disk.DiskErrors;
import org.hotverbs.transfer.internal.disk.Folder;
import org.hotverbs.transfer.internal.disk.Part;
import org.hotverbs.transfer.internal.disk.WriteBack;
import org.hotverbs.transfer.internal.wire.Checksum;
import org.hotverbs.transfer.internal.wire.Message.Check;
import org.hotverbs.transfer.internal.wire.Message.Content;
import org.hotverbs.transfer.internal.wire.Message.Hole;
import org.hotverbs.transfer.internal.wire.Message.Offer;
import org.hotverbs.transfer.internal.wire.Message.Start;
import org.hotverbs.transfer.internal.wire.Message.Sum;
import org.hotverbs.transfer.internal.wire.Request;
import org.hotverbs.transfer.internal.wire.Response;
import org.hotverbs.transfer.internal.wire.Violation;

/** One file at the receiver, from its offer until it has its name. */
final class IncomingFile {
  private final Conversation conversation;
  private final Landing landing;
  private final Meter meter;
  private final Folder folder;
  private final Offer offer;

  /** Each request, and the last checksum, may follow a hole. */
  private final BlockingQueue<Object> inbox = new ArrayBlockingQueue<>(2 * (Request.SLOTS + 1));

  IncomingFile(
      Conversation conversation, Landing landing, Meter meter, Folder folder, Offer offer) {
    this.conversation = conversation;
    this.landing = landing;
    this.meter = meter;
    this.folder = folder;
    this.offer = offer;
  }

  /**
   * Takes a message or a {@link Landing.Pull}, and returns false if the sender is too far ahead.
   */
  boolean deliver(Object news) {
    return inbox.offer(news);
  }

  void receive() throws IOException, InterruptedException {
    if (folder.isAbsent()) {

      return;
    }
    try {
      if (isThereAlready()) {
        folder.dropPart(offer.name());
        meter.kept(offer.size());
      } else {
        try (Part part = folder.openPart(offer.name())) {
          fill(part, conversation.carryOn(resume(part)));
        }
      }
      if (!inbox.isEmpty()) {
        throw Conversation.unexpected(inbox.element());
      }
    } catch (IOException e) {
      if (folder.leavesOut(offer.name(), e)) {

        return;
      }
      throw DiskErrors.cannot("receive " + folder.describe(offer.name()), e);
    }
    meter.fileDone();
  }

  private boolean isThereAlready() throws IOException, InterruptedException {
    if (!folder.sizeOfExisting(offer.name(), offer.mode()).equals(OptionalLong.of(offer.size()))) {
      return false;
    }
    conversation.say(new Check(offer.file(), offer.size()));
    return agreesWithSender(folder.sumOfExisting(offer.name(), offer.size()));
  }

  /** Keeps what an earlier transfer left, if the source still starts with exactly that. */
  private Checksum resume(Part part) throws IOException, InterruptedException {
    long length = Math.min(part.length(), offer.size());
    Checksum kept = new Checksum();
    if (length > 0) {
      conversation.say(new Check(offer.file(), length));
      Checksum found = part.sum(length);
      kept = agreesWithSender(found) ? found : kept;
    }
    part.keep(kept.length());
    meter.kept(kept.length());
    conversation.say(new Start(offer.file(), kept.length()));
    return kept;
  }

  private void fill(Part part, Checksum sum) throws IOException, InterruptedException {
    WriteBack writeBack = new WriteBack(sync -> conversation.start(sync::run), part::sync);
    while (sum.length() < offer.size()) {
      Object next = inbox.take();
      if (next instanceof Hole hole && hole.length() <= offer.size() - sum.length()) {
        sum.addZeros(hole.length());
        part.appendHole(hole.length());
        meter.transferred(hole.length());
        continue;
      } else if (next instanceof Content rest
          && rest.bytes().remaining() == offer.size() - sum.length()) {
        sum.add(rest.bytes());
        meter.transferred(rest.bytes().remaining());
        part.append(rest.bytes());
        continue;
      }
      Landing.Pull pull = Conversation.expect(Landing.Pull.class, next);
      Request request = pull.request();
      if (request.offset() != sum.length() || request.length() > offer.size() - sum.length()) {
        throw new Violation(
            "a request is not for the file's next bytes: offset="
                + request.offset()
                + " length="
                + request.length()
                + " received="
                + sum.length()
                + " size="
                + offer.size());
      }
      ByteBuffer bytes = landing.await(pull);
      sum.add(bytes);
      part.append(bytes);
      landing.free(request);
      conversation.say(new Response(request.id()));
      meter.transferred(request.length());
      writeBack.wrote(request.length());
    }
    if (!agreesWithSender(sum)) {
      part.keep(0);
      throw new IOException("its checksum is not the sender's; send it again");
    }
    writeBack.await();
    part.commit(offer.mode(), FileTime.from(offer.modifiedMicros(), TimeUnit.MICROSECONDS));
  }

  private boolean agreesWithSender(Checksum own) throws Violation, InterruptedException {

    return Conversation.expect(Sum.class, inbox.take()).checksum().equals(own.value());
  }
}
