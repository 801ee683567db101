package org.hotverbs.transfer.internal.wire;

import java.nio.ByteBuffer;

/** What sender and receiver say to each other; docs/transfer.md gives the order and the layouts. */
public sealed interface Message
    permits Message.AboutFile, Message.Hello, Message.Enter, Message.Signal, Response {
  /** Files under way at once; each has a number below this until it is done. */
  int MAX_FILES = 32;

  /** Folders within each other. */
  int MAX_DEPTH = 256;

  /** A message for one of the files under way. */
  sealed interface AboutFile extends Message
      permits Offer, Check, Sum, Start, Done, Hole, Content, Request {
    int file();
  }

  /** Opens a transfer in this version of the protocol. */
  record Hello(long totalBytes) implements Message {}

  /** Makes a folder in the current one, and makes it current. */
  record Enter(int mode, Name name) implements Message {}

  /** A message with no fields. */
  enum Signal implements Message {
    WELCOME,
    LEAVE,
    END,
    FINISHED
  }

  /** Announces a file of the current folder. */
  record Offer(int file, int mode, long size, long modifiedMicros, Name name)
      implements AboutFile {}

  /** Asks for the {@link Sum} of a file's first bytes. */
  record Check(int file, long length) implements AboutFile {}

  /** Answers a {@link Check}, or follows a file's last request. */
  record Sum(int file, String checksum) implements AboutFile {}

  /** Asks for a file from an offset, which is 0 or the length last checked. */
  record Start(int file, long offset) implements AboutFile {}

  /** The rest of a file, if that is so short that a request and its read would cost more. */
  record Content(int file, ByteBuffer bytes) implements AboutFile {
    public static final int MAX_BYTES = 8000;
  }

  /** Says that so many of a file's next bytes are zeros. */
  record Hole(int file, long length) implements AboutFile {}

  /** Says that a file is in place, and frees its number. */
  record Done(int file) implements AboutFile {}
}
