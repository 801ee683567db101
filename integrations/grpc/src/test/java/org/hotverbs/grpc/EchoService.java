package org.hotverbs.grpc;

import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.MethodDescriptor;
import io.grpc.MethodDescriptor.MethodType;
import io.grpc.ServerCallHandler;
import io.grpc.ServerServiceDefinition;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Random;
import java.util.concurrent.TimeUnit;

/** Methods on plain bytes, so that the tests need no protoc. It uses gRPC's API alone. */
final class EchoService {
  static final MethodDescriptor<byte[], byte[]> UNARY = method(MethodType.UNARY);
  static final MethodDescriptor<byte[], byte[]> DOWNLOAD = method(MethodType.SERVER_STREAMING);
  static final MethodDescriptor<byte[], byte[]> UPLOAD = method(MethodType.CLIENT_STREAMING);
  static final MethodDescriptor<byte[], byte[]> BOTH_WAYS = method(MethodType.BIDI_STREAMING);

  private EchoService() {}

  static ServerServiceDefinition unary() {
    return of(
        UNARY,
        ServerCalls.asyncUnaryCall(
            (request, reply) -> {
              reply.onNext(request);
              reply.onCompleted();
            }));
  }

  static ServerServiceDefinition of(
      MethodDescriptor<byte[], byte[]> method, ServerCallHandler<byte[], byte[]> handler) {
    return ServerServiceDefinition.builder(method.getServiceName())
        .addMethod(method, handler)
        .build();
  }

  static byte[] echo(Channel channel, byte[] request) {
    return ClientCalls.blockingUnaryCall(channel, UNARY, patient(), request);
  }

  static CallOptions patient() {
    return CallOptions.DEFAULT.withDeadlineAfter(30, TimeUnit.SECONDS);
  }

  /** Returns the same bytes for the same arguments. */
  static byte[] message(int number, int length) {
    byte[] bytes = new byte[length];
    new Random(number).nextBytes(bytes);
    return bytes;
  }

  private static MethodDescriptor<byte[], byte[]> method(MethodType type) {
    return MethodDescriptor.newBuilder(new Bytes(), new Bytes())
        .setType(type)
        .setFullMethodName("test." + type + "/Call")
        .build();
  }

  private static final class Bytes implements MethodDescriptor.Marshaller<byte[]> {
    @Override
    public InputStream stream(byte[] value) {
      return new ByteArrayInputStream(value);
    }

    @Override
    public byte[] parse(InputStream stream) {
      try {
        return stream.readAllBytes();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
