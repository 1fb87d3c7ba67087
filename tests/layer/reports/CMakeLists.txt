vkscope_test(driver_reports_test SOURCES misuse_test.cpp reports_test.cpp LINK test_scenes)
