package org.hotverbs.driver.urma;

import org.hotverbs.driver.urma.Records.Completion;
import org.hotverbs.driver.urma.Records.Receiver;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ffi.Scratch;
import org.hotverbs.spi.Requests;

/** Makes and ends jfrs, for one queue pair or shared. */
final class Receivers {
  /** The bytes of one request in a receiver's buffer, without its segments, which follow it. */
  static final int REQUEST_BYTES = Abi.JfrWr.BYTES;

  private static final int MIN_RNR_TIMER = 12;
  private static final int MASK_STATE = 2;
  private static final int STATE_ERROR = 2;

  private final Urma urma;
  private final Holdings holdings;
  private final Jfcs jfcs;

  Receivers(Urma urma, Holdings holdings, Jfcs jfcs) {
    this.jfcs = jfcs;
    this.urma = urma;
    this.holdings = holdings;
  }

  long create(long context, long completion, int depth, int segments, int mode, int number) {
    int batch = Math.min(depth, Requests.MAX_BATCH);
    long receiver =
        holdings.allocate(Receiver.BYTES + batch * (REQUEST_BYTES + segments * Abi.Sge.BYTES));
    Raw.putLong(receiver + Receiver.COMPLETION, completion);
    Raw.putInt(receiver + Receiver.DEPTH, depth);
    Raw.putInt(receiver + Receiver.SEGMENTS, segments);
    Raw.putInt(receiver + Receiver.BATCH, batch);
    Raw.putLong(receiver + Receiver.REQUESTS, receiver + Receiver.BYTES);
    try {
      renew(context, receiver, mode, number);
    } catch (RuntimeException e) {
      holdings.free(receiver);
      throw e;
    }
    return receiver;
  }

  /** Gives the receiver an empty jfr with a new token value, which shuts out earlier peers. */
  void renew(long context, long receiver, int mode, int number) {
    delete(receiver);
    Raw.putInt(receiver + Receiver.TOKEN_VALUE, Wire.newToken());
    try (Scratch scratch = new Scratch(Abi.JfrCfg.BYTES)) {
      long cfg = scratch.address();
      Raw.putInt(cfg + Abi.JfrCfg.DEPTH, Raw.getInt(receiver + Receiver.DEPTH));
      Raw.putInt(cfg + Abi.JfrCfg.FLAG, Urma.TOKEN_PLAIN_TEXT);
      Raw.putInt(cfg + Abi.JfrCfg.TRANS_MODE, mode);
      Raw.putByte(cfg + Abi.JfrCfg.MAX_SGE, Raw.getInt(receiver + Receiver.SEGMENTS));
      Raw.putByte(cfg + Abi.JfrCfg.MIN_RNR_TIMER, MIN_RNR_TIMER);
      Raw.putLong(cfg + Abi.JfrCfg.JFC, jfcOf(receiver));
      Raw.putInt(cfg + Abi.JfrCfg.TOKEN_VALUE, Raw.getInt(receiver + Receiver.TOKEN_VALUE));
      Raw.putLong(cfg + Abi.JfrCfg.USER_CTX, number);
      Raw.putLong(
          receiver + Receiver.JFR,
          holdings.hold(
              urma.deleteJfr,
              Urma.created("create_jfr", urma.createJfr.create(Contexts.urmaOf(context), cfg, 0))));
    }
  }

  static long jfcOf(long receiver) {
    return Raw.getLong(Raw.getLong(receiver + Receiver.COMPLETION) + Completion.JFC);
  }

  /** Returns false if the device refused, so that only a delete will stop the jfr. */
  boolean halt(long receiver) {
    long jfr = Raw.getLong(receiver + Receiver.JFR);
    try (Scratch attr = new Scratch(Abi.JettyAttr.BYTES)) {
      Raw.putInt(attr.address() + Abi.JettyAttr.MASK, MASK_STATE);
      Raw.putInt(attr.address() + Abi.JettyAttr.STATE, STATE_ERROR);
      return jfr == 0 || (int) urma.modifyJfr.call(jfr, attr.address()) == 0;
    }
  }

  void deleteAtOnce(long receiver) {
    long jfr = Raw.getLong(receiver + Receiver.JFR);
    if (jfr != 0) {
      jfcs.stash(Raw.getLong(receiver + Receiver.COMPLETION)); // The delete drops records.
      holdings.release(urma.deleteJfr, jfr);
      Raw.putLong(receiver + Receiver.JFR, 0);
    }
  }

  private void delete(long receiver) {
    long jfr = Raw.getLong(receiver + Receiver.JFR);
    long completion = Raw.getLong(receiver + Receiver.COMPLETION);
    if (jfr != 0 && Jfcs.hasSenderWithNumberOf(completion, jfr) && halt(receiver)) {
      jfcs.deferDeleting(completion, jfr);
      Raw.putLong(receiver + Receiver.JFR, 0);
    }
    deleteAtOnce(receiver);
  }

  void destroy(long receiver) {
    delete(receiver);
    holdings.free(receiver);
  }
}
