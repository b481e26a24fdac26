<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="Linux-c++" tests="5" failures="1" disabled="1" hostname="gpu-01" timestamp="2025-03-04T10:00:00">
  <testcase name="scan" classname="scan" time="0.25" status="run"><system-out>ok</system-out></testcase>
  <testcase name="hang" classname="hang" time="60" status="fail"><failure message="Timeout"/></testcase>
  <testcase name="gone" classname="gone" time="0" status="notrun"><skipped message="Unable to find executable"/></testcase>
  <testcase name="off" classname="off" time="0" status="disabled"/>
  <testcase name="setup" classname="tests.test_io"><error>no device</error></testcase>
</testsuite>
