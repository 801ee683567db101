module example {
  requires org.hotverbs.starter;
}
